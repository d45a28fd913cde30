"""Pictures of gradients: how large, how well measured, and where wrong."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import MaxNLocator

from scratchqa.backend import Array
from scratchqa.gradcheck import Report
from scratchqa.plots.learning import draw_lines
from scratchqa.plots.picture import NARROW, SIGNED, Picture
from scratchqa.utils.errors import InputError


def step_sizes(steps: Array, errors: Mapping[str, Array]) -> Picture:
    """The error of each named way to measure a slope, against its step."""
    lines = {name: (steps, error) for name, error in errors.items()}
    return _logarithmic(lines, "step h", "error of the slope", "log")


def gradient_norms(norms: Mapping[str, Array]) -> Picture:
    """For each named network, the norm of the gradient at each step, first step first."""
    lines = {name: (np.arange(len(norm))[::-1], norm) for name, norm in norms.items()}
    return _logarithmic(lines, "steps before the loss", "norm of the gradient", "linear")


def gradient_map(report: Report) -> Picture:
    """For each wrong gradient of a check: what backward gave, the truth, and their difference.

    Entries that were not measured are grey.
    """
    wrong = [f for f in report.findings if f.numeric_gradient is not None]
    if not wrong:
        raise InputError(f"This check found no wrong gradient to draw.\n{report}")
    tensors = " and of ".join(str(finding.tensor) for finding in wrong)
    summary = f"The gradient of {tensors}, as backward gave it and as it was measured."
    picture = Picture(8, 0.4 + 2.3 * len(wrong), summary)
    for panels, finding in zip(picture.subplots(len(wrong), 3, squeeze=False), wrong):
        claimed, true = _matrix(finding.analytic_gradient), _matrix(finding.numeric_gradient)
        limit = np.abs(np.ma.masked_invalid([claimed, true])).max()
        maps = {"backward": claimed, "finite differences": true, "difference": claimed - true}
        for axes, (title, matrix) in zip(panels, maps.items()):
            image = axes.imshow(matrix, cmap=SIGNED, vmin=-limit, vmax=limit, aspect="auto")
            axes.set(title=title, facecolor="lightgrey")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        panels[0].set_ylabel(f"gradient of {finding.tensor}")
        picture.colorbar(image, ax=panels)
    return picture.finished()


def _logarithmic(lines: Mapping[str, Array], xlabel: str, ylabel: str, xscale: str) -> Picture:
    picture = Picture(NARROW, 3.6, "On a logarithmic scale.")
    axes = picture.subplots()
    axes.set_xscale(xscale)
    axes.set_yscale("log", nonpositive="mask")
    draw_lines(axes, lines, xlabel, ylabel)
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            axis.set_major_formatter("{x:.0e}")  # the usual labels are formulas
    axes.minorticks_off()
    return picture.finished()


def _matrix(gradient: Array) -> Array:
    rows = np.atleast_2d(gradient)
    return rows.reshape(-1, rows.shape[-1])
