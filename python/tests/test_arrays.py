"""The assertions on values, on the host and on the device: the mock's, or a GPU's."""

from __future__ import annotations

import re
from typing import Any

import cupy as cp
import lockstep
import numpy as np
import pytest

TYPES = ["f2", "f4", "f8", "c8", "c16", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]


def scattered(values: Any, library: Any, random: Any) -> Any:
    """The same values, with axes in any order and direction, and with gaps that are never set."""
    order = random.permutation(values.ndim)
    steps = [int(random.choice([1, 1, 2, -1, -3])) for _ in order]
    room = library.empty([values.shape[i] * abs(k) for i, k in zip(order, steps)], values.dtype)
    view = room[(*(slice(None, None, k) for k in steps), ...)].transpose(
        *map(int, np.argsort(order))
    )
    view[...] = library.asarray(values)
    return view


@pytest.mark.parametrize("seed", range(40))
def test_one_changed_value_is_found_in_any_layout(seed: int) -> None:
    random = np.random.default_rng(seed)
    libraries = [(np, np), (np, np), (cp, np), (np, cp), (cp, cp)][seed % 5]
    dtype = "f8" if cp in libraries else TYPES[seed % len(TYPES)]
    shape = random.integers(1, 7 if cp in libraries else 60, random.integers(1, 4))
    want = random.integers(0, 2, shape).astype(dtype)
    place = tuple(int(random.integers(extent)) for extent in shape)
    wrong = want.copy()
    wrong[place] = not want[place]
    other = scattered(want, libraries[1], random)
    lockstep.assert_same_bits(scattered(want, libraries[0], random), other)
    with pytest.raises(AssertionError, match=re.escape(str(list(place)))):
        lockstep.assert_same_bits(scattered(wrong, libraries[0], random), other)


def test_the_last_piece_of_a_long_device_array_is_read() -> None:
    want = np.arange(700_001.0)
    got = cp.asarray(want)
    lockstep.assert_same_bits(got, want)
    want[-1] = 0
    with pytest.raises(AssertionError, match=r"\[700000\]"):
        lockstep.assert_same_bits(got, want)


@pytest.mark.parametrize("library", [np, cp])
def test_repeated_and_single_values(library: Any) -> None:
    row = library.asarray(np.arange(5.0))
    lockstep.assert_same_bits(library.broadcast_to(row, (3, 5)), np.tile(np.arange(5.0), (3, 1)))
    lockstep.assert_same_bits(row[2], 2.0)


@pytest.mark.parametrize(
    ("got", "want", "words"),
    [
        ([-0.0], [0.0], "8000000000000000"),
        ([np.inf], [np.inf], "infinit"),
        ([np.nan], [np.nan], "nothing was compared"),
        ([], [], "nothing was compared"),
        ([1.0, 1.0], 1.0, "shapes differ"),
        (np.ones(2, "f4"), np.ones(2), "types differ"),
    ],
)
def test_the_parity_rule(got: Any, want: Any, words: str) -> None:
    with pytest.raises(AssertionError, match=words):
        lockstep.assert_same_bits(got, want)


def test_byte_order_is_no_difference() -> None:
    lockstep.assert_same_array(np.arange(3, dtype=">f4"), np.arange(3, dtype="<f4"))


@pytest.mark.parametrize("odd", [["text"], [None], np.ma.masked_array([1.0], [True])])
def test_what_holds_no_plain_numbers_is_refused(odd: Any) -> None:
    with pytest.raises(TypeError):
        lockstep.assert_same_bits(odd, odd)


def test_a_list_is_not_rounded() -> None:
    lockstep.assert_same_bits([2**53, 1e300, np.nan], [2.0**53, 1e300, np.nan])
    with pytest.raises(TypeError, match="round"):
        lockstep.assert_same_bits([2**63 + 1, -1], [2**63 + 2, -1])


def test_tolerances() -> None:
    got, want = [1 + 2**-51], [1.0]
    lockstep.assert_within_ulp(got, want, 2)
    lockstep.assert_close(got, want, rtol=1e-15)
    with pytest.raises(AssertionError):
        lockstep.assert_within_ulp(got, want, 1)
    with pytest.raises(AssertionError):
        lockstep.assert_close(got, want, atol=1e-16)
    with pytest.raises(ValueError, match="ulp"):
        lockstep.assert_within_ulp(got, want, -1)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_nan_masks(dtype: str) -> None:
    got, want = np.ones((3, 3000), dtype), np.zeros((3, 3000))
    got[0] = want[0] = np.nan
    got[1, 1] = np.inf
    lockstep.assert_same_nan_mask(got, want)
    got[2, 2999] = -np.nan
    with pytest.raises(AssertionError, match=r"in 1 of 9000 places; first at \[2, 2999\]"):
        lockstep.assert_same_nan_mask(got, want)
    with pytest.raises(AssertionError, match="nothing to compare"):
        lockstep.assert_same_nan_mask(got[0], want[0])


def test_sets_are_paired_by_name() -> None:
    want = {"u": [1.0], "solid": [np.nan]}
    lockstep.assert_parity({"solid": [np.nan], "u": cp.ones(1)}, want)
    for got, words in [
        ({"u": [1.0]}, '"solid" is missing'),
        ({**want, "v": [1.0]}, '"v" is not expected'),
        ({**want, "u": [2.0]}, "^u: "),
    ]:
        with pytest.raises(AssertionError, match=words):
            lockstep.assert_parity(got, want)
