"""How training went, and what it left in the features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from scratchqa.backend import Array
from scratchqa.models.trained import Trained
from scratchqa.plots.picture import BLUE, GREEN, NARROW, ORANGE, PINK, Picture, line_styles, plain


def curves(
    x: Array, lines: Mapping[str, Array] | Array, xlabel: str = "", ylabel: str = ""
) -> Picture:
    """Some named lines over the same x, or just one."""
    lines = lines if isinstance(lines, Mapping) else {ylabel or "y": lines}
    picture = Picture(NARROW, 3.3)
    draw_lines(picture.subplots(), {k: (x, y) for k, y in lines.items()}, xlabel, ylabel)
    return picture.finished()


def learning_curves(runs: Mapping[str, Trained] | Trained) -> Picture:
    """Each named run's training loss and dev score. A dot marks the epoch that was kept."""
    runs = {runs.model.name: runs} if isinstance(runs, Trained) else runs
    picture = Picture(NARROW, 4.8, "Learning curves, with a dot at the epoch that was kept.")
    loss, dev = picture.subplots(2, sharex=True)
    histories = {name: np.array(trained.history, float).T for name, trained in runs.items()}
    draw_lines(loss, {k: (n, y) for k, (n, y, _) in histories.items()}, "epoch", "training loss")
    draw_lines(dev, {k: (n, y) for k, (n, _, y) in histories.items()}, "epoch", "dev score", False)
    for trained, style in zip(runs.values(), line_styles()):
        dev.plot(trained.best.number, trained.best.dev, "o", color=style["color"])
    loss.xaxis.label.set_visible(False)
    dev.xaxis.set_major_locator(MaxNLocator(integer=True))
    return picture.finished()


def features_by_domain(kinds: Mapping[str, Mapping[str, Array]]) -> Picture:
    """For each kind of feature, such as "shared", each domain's rows on two principal axes."""
    shown = "; ".join(f"“{kind}” for {' and '.join(domains)}" for kind, domains in kinds.items())
    summary = f"Scatter plots of features on their two principal axes: {shown}."
    picture = Picture(3.8 * len(kinds), 3.6, summary)
    (panels,) = picture.subplots(1, len(kinds), squeeze=False)
    for axes, (kind, domains) in zip(panels, kinds.items()):
        rows = np.vstack(list(domains.values()))
        directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False).Vh[:2]
        for (name, own), colour, marker in zip(
            domains.items(), (BLUE, ORANGE, GREEN, PINK), "o^sx"
        ):
            x, y = directions @ (own - rows.mean(axis=0)).T
            axes.scatter(x, y, s=14, color=colour, marker=marker, alpha=0.6, label=name)
        plain(axes, title=kind, xlabel="first principal axis")
    panels[0].set_ylabel("second principal axis")
    panels[0].legend()
    return picture.finished()


def draw_lines(
    axes: Axes, lines: Mapping[str, Any], xlabel: str, ylabel: str, legend: bool = True
) -> None:
    drawn = [
        axes.plot(x, y, label=name, **style)[0]
        for (name, (x, y)), style in zip(lines.items(), line_styles())
    ]
    plain(axes, xlabel=xlabel, ylabel=ylabel)
    if legend:
        axes.legend(drawn, list(lines), frameon=False)
