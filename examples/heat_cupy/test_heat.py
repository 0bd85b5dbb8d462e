"""Run with `pytest --lockstep`. On a GPU, plain `pytest` runs the tests that need no mock."""

from __future__ import annotations

from typing import Any

import lockstep
import numpy as np
import pytest
from heat import Rod, weights_of

RATE = 0.3
START = np.random.default_rng(1).random(101)  # not a whole number of blocks


def advance_in_numpy(values: Any, steps: int) -> Any:
    left, middle, right = weights_of(RATE)
    for _ in range(steps):
        padded = np.pad(values, 1, mode="edge")
        values = left * padded[:-2] + middle * padded[1:-1] + right * padded[2:]
    return values


def test_equals_numpy() -> None:
    rod = Rod(START, RATE)
    rod.advance(20)
    lockstep.assert_same_bits(rod.temperatures(), advance_in_numpy(START, 20))


def test_launch_order() -> None:
    with lockstep.record() as recording:
        Rod(START, RATE).advance(2)
    lockstep.assert_launch_order(recording, "fill_ghosts", "diffuse", "fill_ghosts", "diffuse")
    assert recording.launches[1].grid == (2, 1, 1)
    assert recording.launches[1].args[2] == len(START)


def test_one_stream() -> None:
    with lockstep.record() as recording:
        rod = Rod(START, RATE)
        rod.advance(2)
        rod.temperatures()
    lockstep.assert_one_stream(recording)


def test_buffers_swap() -> None:
    with lockstep.record() as recording:
        Rod(START, RATE).advance(3)
    lockstep.assert_swapped(recording, "diffuse", 0, 1)


def test_weights_are_uploaded_once() -> None:
    with lockstep.record() as recording:
        Rod(START, RATE).advance(3)
    lockstep.assert_uploaded_once(recording, "weights", weights_of(RATE))


def test_a_failed_allocation_frees_the_one_before() -> None:
    with pytest.raises(MemoryError), lockstep.inject(allocation=2) as recording:
        Rod(START, RATE)
    lockstep.assert_no_leaks(recording)


def test_every_failure_is_raised_and_leaks_nothing() -> None:
    totals = lockstep.assert_sweep(lambda: Rod(START, RATE).advance(1))
    assert totals.calls["alloc"] == 2


def test_an_unstable_rate_is_refused_before_any_call() -> None:
    with pytest.raises(ValueError, match="unstable"), lockstep.record() as recording:
        Rod(START, 0.6)
    lockstep.assert_no_calls(recording)


@pytest.mark.lockstep_gpu
def test_a_long_rod_equals_numpy() -> None:
    start = np.random.default_rng(2).random(1 << 22)
    rod = Rod(start, RATE)
    rod.advance(20)
    lockstep.assert_same_bits(rod.now[1:-1], advance_in_numpy(start, 20))
