"""Logistic regression, for the baseline on hand-crafted features and for the probe."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def fitted(
    x: np.ndarray, targets: np.ndarray, penalty: float, shares: np.ndarray | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    """The function from rows to log-odds. `shares` weigh the rows, and add up to 1.

    Columns are standardised, so that the penalty on the squared weights treats them alike.
    """
    mean, std = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float) + 1e-9
    shares = np.full(len(x), 1 / len(x)) if shares is None else shares

    def inputs(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([(rows - mean) / std, np.ones(len(rows))])

    def loss(w: np.ndarray, x: np.ndarray) -> tuple[float, np.ndarray]:
        z = x @ w
        value = shares @ (np.logaddexp(0, z) - targets * z) + penalty * w @ w / 2
        return value, shares * (expit(z) - targets) @ x + penalty * w

    w = minimize(loss, np.zeros(len(mean) + 1), (inputs(x),), "L-BFGS-B", jac=True).x
    return lambda rows: inputs(rows) @ w
