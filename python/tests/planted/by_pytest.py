"""Each test's name says what must become of it; see test_plugin.py."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator
from unittest import TestCase, mock

import cupy as cp
import pytest

KERNELS = cp.RawModule(
    code="""extern "C" __global__ void reverse(float *x) {
    __shared__ float staged[64];
    staged[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = staged[63 - threadIdx.x];
}
extern "C" __global__ void fill(float *x, long offset) { x[offset + threadIdx.x] += 1; }"""
)


def race() -> None:
    KERNELS.get_function("reverse")((1,), (64,), (cp.ones(64, "f"),))


def test_passed() -> None:
    assert cp.ones(8).sum() == 8


@pytest.mark.parametrize("name", ["a::b", "<é>"])
def test_failure_race(name: str) -> None:
    race()


def test_failure_race_beside_an_assertion() -> None:
    race()
    raise AssertionError("its own complaint")


def test_failure_race_before_a_skip() -> None:
    race()
    pytest.skip("too late")


def test_failure_race_with_no_environment() -> None:
    with mock.patch.dict(os.environ, clear=True):
        race()


def test_failure_race_in_a_child() -> None:
    words = [sys.executable, "-c", "import by_pytest; by_pytest.race()"]
    subprocess.run(words, cwd=os.path.dirname(__file__), check=True)


class Cases(TestCase):
    def test_failure_race_of_unittest(self) -> None:
        race()


@pytest.fixture
def races_at_the_end() -> Iterator[None]:
    yield
    race()


def test_error_race_in_a_fixture(races_at_the_end: None) -> None:
    pass


def test_failure_of_two_streams() -> None:
    values = cp.ones(64, "f")
    for _ in range(2):
        with cp.cuda.Stream(non_blocking=True):
            KERNELS.get_function("fill")((1,), (64,), (values, cp.int64(0)))


def test_passed_in_the_memory_of_unfinished_work() -> None:
    cp.ones(64, "f")


def test_failure_at_a_wild_address() -> None:
    KERNELS.get_function("fill")((1,), (1,), (cp.ones(1, "f"), cp.int64(1 << 50)))
    cp.cuda.Device().synchronize()


def test_passed_after_a_fault() -> None:
    assert cp.ones(8).sum() == 8


def test_failure_leak() -> None:
    cp.cuda.runtime.malloc(96)


@pytest.mark.lockstep_allow("leak", "shared-race")
def test_passed_as_allowed() -> None:
    cp.cuda.runtime.malloc(96)
    race()


@pytest.mark.lockstep_allow("shared-race", match="elsewhere")
def test_failure_race_is_allowed_elsewhere() -> None:
    race()


@pytest.mark.lockstep_allow("no-such-kind")
def test_error_in_a_marker() -> None:
    pass


@pytest.mark.xfail(strict=True)
def test_skipped_as_expected_to_fail() -> None:
    race()


@pytest.mark.xfail(raises=ZeroDivisionError)
def test_failure_race_before_another_expected_error() -> None:
    race()
    raise ZeroDivisionError


def test_failure_race_before_an_xfail() -> None:
    race()
    pytest.xfail("too late")


@pytest.mark.lockstep_gpu
def test_skipped_without_a_gpu() -> None:
    race()


@pytest.mark.xfail
def unjudged() -> None:
    """Collected only when it is asked for."""
    cp.cuda.runtime.free(0)
    cp.RawKernel('extern "C" __global__ void spin() { for (;;) __nanosleep(1); }', "spin")(
        (1,), (1,), ()
    )


if os.environ.get("RACE_ON_IMPORT"):
    race()
