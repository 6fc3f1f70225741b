"""Which build a fit gets, and that a helper is compiled only in its own."""

import numba
import pytest
from support import mixed_table

from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor
from sklearn_hhdt._compat.bundle import Bundle
from sklearn_hhdt._compat.jit import helper
from sklearn_hhdt._compat.numba_shortcuts import kernel_options
from sklearn_hhdt._design.parameters import to_plan
from sklearn_hhdt._induction.builds import AMOUNTS, C45, CLASSES, Build, choose_builds, only_in


class Room(Bundle):
    build: Build


class House(Bundle):
    room: Room


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="interpreted, every build has everything")
def test_a_helper_is_compiled_only_in_its_builds():
    @helper
    def double(number):
        return 2 * number

    @only_in(AMOUNTS, otherwise=-1)
    def gated(number, house):
        return double(number)

    call = numba.njit(**kernel_options())(lambda house: gated(4, house))
    assert [call(House(Room(build))) for build in (C45, CLASSES)] == [-1, -1]
    assert not double.signatures
    assert call(House(Room(AMOUNTS))) == 8


@pytest.mark.parametrize(
    ("model", "builds"),
    [
        (HeadDTClassifier(confidence_factor=0.1), (C45, C45)),
        (HeadDTClassifier("gini"), (CLASSES, C45)),
        (HeadDTClassifier(pruning="pessimistic"), (C45, CLASSES)),
        (HeadDTClassifier(cost_matrix=[[0, 1], [2, 0]]), (CLASSES, CLASSES)),
        (HeadDTRegressor(), (AMOUNTS, AMOUNTS)),
    ],
)
def test_a_fit_gets_the_least_build_that_serves_it(model, builds):
    X, y = mixed_table(0, 40, 0.1, 2)
    params = model._checked_params()
    training = model._prepare(params, X, (y == y[0]).astype(int), None)[1]
    assert choose_builds(training, to_plan(params)) == builds
