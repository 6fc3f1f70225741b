"""The gains of candidate rules, against ridge regressions solved afresh."""

import numpy as np
import pytest

from sklearn_hhdt._kernels.offers import Quadratic, add_gains

pytestmark = pytest.mark.kernels
RIDGE = 0.7


def solved(lines, y):
    curvature = lines @ lines.T + RIDGE * np.eye(len(lines))
    points = np.linalg.solve(curvature, lines @ y)
    return points, (np.sum((y - points @ lines) ** 2) + RIDGE * points @ points) / 2


@pytest.mark.parametrize("sign", [-1, 0, 1])
def test_a_gain_is_the_loss_that_a_refit_saves(sign):
    rng = np.random.default_rng(0)
    lines, offers = np.vstack([np.ones(50), rng.random((3, 50))]), rng.random((8, 50))
    y = rng.normal(size=50)
    points, loss = solved(lines, y)
    inverse = np.linalg.inv(lines @ lines.T + RIDGE * np.eye(4))
    overlap, gains = offers @ lines.T, np.zeros((8, 4))
    quadratic = Quadratic(
        crossed=np.column_stack([offers @ (points @ lines - y), overlap])[:, None].copy(),
        squared=np.sum(offers**2, axis=1, keepdims=True) + RIDGE,
        signs=np.full(8, float(sign)),
        shadows=(overlap @ inverse)[None].copy(),
        points=points[None].copy(),
        doubts=np.diag(inverse)[None].copy(),
    )
    add_gains(quadratic, gains)

    expected = np.empty_like(gains)
    for offer, line in np.ndindex(gains.shape):
        kept = np.delete(lines, line, axis=0) if line else lines
        new_points, new_loss = solved(np.vstack([kept, offers[offer]]), y)
        expected[offer, line] = loss - new_loss if new_points[-1] * sign >= 0 else -np.inf
    np.testing.assert_allclose(gains, expected, atol=1e-10)
