"""Recordings, injected failures and sweeps, each assertion with what it must reject."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

import cupy as cp
import lockstep
import numpy as np
import pytest

KERNELS = cp.RawModule(
    code="""__constant__ float rate;
extern "C" __global__ void scale(const float *x, float *y, float by, int n) {
    if (threadIdx.x < n) y[threadIdx.x] = by * x[threadIdx.x] + rate;
}
extern "C" __global__ void rest() {}"""
)


def scale(x: Any, y: Any) -> None:
    KERNELS.get_function("scale")((1,), (8,), (x, y, np.float32(0.5), np.int32(len(y))))


def rest() -> None:
    KERNELS.get_function("rest")((1,), (1,), ())


def upload_rate(value: float) -> None:
    cp.ndarray(1, "f", KERNELS.get_global("rate")).set(np.array([value], "f"))


def rejected(words: str) -> Any:
    return pytest.raises(AssertionError, match=words)


def test_a_recording_can_be_inspected() -> None:
    with lockstep.record() as recording:
        x, y = cp.empty(8, "f"), cp.empty(4, "f")
        x.set(np.ones(8, "f"))
        scale(x[4:], y)
        lockstep.assert_same_bits(x, np.ones(8, "f"))  # which is not recorded
        first, second = lockstep.buffer_of(x), lockstep.buffer_of(y)
        lockstep.assert_buffer(recording, 0, 1, y)
        with rejected(f"expected buffer {second}"):
            lockstep.assert_buffer(recording, 0, 0, y)
        del y
    rest()
    (launch,) = recording.launches
    assert recording.launches_of("sc*") == [launch]
    assert launch.args == (lockstep.Pointer(first, 16), lockstep.Pointer(second), 0.5, 4)
    assert (launch.block, launch.writes, recording.streams) == ((8, 1, 1), (second,), {0})
    assert [each.size for each in recording.allocations] == [32, 16]
    assert [each.target for each in recording.uploads] == [(first, 0)]
    assert [each.target for each in recording.frees] == [(second, 0)]
    assert not recording.downloads


def test_arrays_in_one_buffer_are_told_apart() -> None:
    x, y = cp.ones((2, 8), "f")
    with lockstep.record() as recording:
        scale(x[4:], y[:4])
    lockstep.assert_buffer(recording, 0, 0, x)
    lockstep.assert_buffer(recording, 0, 1, y[::-1])
    for pointer, other in enumerate([y, x]):
        with rejected("expected an offset"):
            lockstep.assert_buffer(recording, 0, pointer, other)


def test_an_allocation_has_one_number() -> None:
    with pytest.raises(TypeError, match="no nth"), lockstep.inject(allocation=1, nth=2):
        pass


def test_recordings_nest_and_forget() -> None:
    x = cp.ones(8, "f")
    with lockstep.record() as outer:
        rest()
        with lockstep.record() as inner:
            rest()
            inner.forget()
            scale(x, x)
        rest()
    lockstep.assert_launch_order(inner, "scale")
    lockstep.assert_launch_list(outer, ["rest", "rest", "scale", "rest"])
    with rejected("launch 2: expected rest"):
        lockstep.assert_launch_order(outer, "rest", "rest", "rest", "scale")


def test_a_missed_swap_and_a_second_stream() -> None:
    x, y = cp.ones(8, "f"), cp.ones(8, "f")
    with lockstep.record() as recording:
        scale(x, y)
        scale(y, x)
        with cp.cuda.Stream():
            scale(y, x)
    lockstep.assert_swapped_between(recording, 0, 1, 0, 1)
    with rejected("not swapped between launch 1"):
        lockstep.assert_swapped(recording, "scale", 0, 1)
    with rejected("not on the stream"):
        lockstep.assert_one_stream(recording)
    with rejected("expected no driver call"):
        lockstep.assert_no_calls(recording)


def test_uploads() -> None:
    with lockstep.record() as recording:
        upload_rate(2)
        lockstep.assert_uploaded_once(recording, "rate", np.float32(2))
        with rejected("byte 2 of rate"):
            lockstep.assert_uploaded_once(recording, "rate", np.float32(3))
        upload_rate(2)
    with rejected("found 2"):
        lockstep.assert_uploaded_once(recording, "rate", np.float32(2))


def test_a_trace_does_not_depend_on_what_came_before(tmp_path: Path) -> None:
    def step(backwards: bool) -> lockstep.Recording:
        with lockstep.record() as recording, cp.cuda.Stream():
            arrays = [cp.zeros(8, "f"), cp.zeros(8, "f")]
            recording.forget()
            scale(*arrays[:: -1 if backwards else 1])
        return recording

    step(False).save_trace(tmp_path / "step.trace")
    assert "stream=s1 grid=1x1x1 block=8x1x1 args=(b1,b2," in (tmp_path / "step.trace").read_text()
    lockstep.assert_trace(step(False), tmp_path / "step.trace")
    with rejected(r"args=\(b2,b1"):
        lockstep.assert_trace(step(True), tmp_path / "step.trace")


def test_a_dropped_array_hides_no_race() -> None:
    streams = [cp.cuda.Stream(non_blocking=True) for _ in range(2)]
    with lockstep.record() as recording:
        x = cp.ones(8, "f")
        cp.cuda.Device().synchronize()
        for stream in streams:
            with stream:
                scale(x, x)
                cp.empty(8)
    with rejected("stream-race"):
        lockstep.assert_no_findings(recording)
    with rejected("found stream-race"):  # the test's own name is not searched
        lockstep.assert_finding(recording, "stream-race", "hides")
    lockstep.assert_finding(recording, "stream-race", "kernel scale")


def test_an_array_that_is_still_held_is_a_leak() -> None:
    older = cp.empty(8)
    with lockstep.record() as recording:
        held = cp.empty(3)
    with rejected("leak: .*24 bytes"):
        lockstep.assert_no_leaks(recording)
    with lockstep.record() as recording:
        held = cp.asarray(np.ones(3))
    del held
    lockstep.assert_no_leaks(recording)
    assert older.size == 8


def test_a_named_kernel_fails() -> None:
    x = cp.ones(8, "f")
    with lockstep.inject(kernel="scale", nth=2) as recording:
        scale(x, x)
        rest()
        with pytest.raises(cp.cuda.driver.CUDADriverError, match="OUT_OF_RESOURCES"):
            scale(x, x)
        scale(x, x)
    lockstep.assert_launch_order(recording, "scale", "rest", "scale")


def test_allocations_fail_onward_until_the_block_ends() -> None:
    with lockstep.inject(allocation=2, onward=True):
        cp.asarray(np.ones(1 << 15))  # its pinned staging memory does not count
        for _ in range(2):
            with pytest.raises(cp.cuda.memory.OutOfMemoryError):
                cp.empty(8)
    cp.cuda.runtime.free(cp.cuda.runtime.malloc(8))


def test_an_injection_that_is_never_reached_fails() -> None:
    with rejected("kernel=scale:1 failed nothing"), lockstep.inject(kernel="scale"):
        rest()
    with pytest.raises(ValueError, match="counts from 1"), lockstep.inject(allocation=0):
        pass


def sound() -> None:
    x = cp.asarray(np.ones(8, "f"))
    y = cp.zeros(8, "f")
    scale(x, y)
    (y + x).sum().get()


def test_a_sweep_passes_a_sound_solver() -> None:
    totals = lockstep.assert_sweep(sound)
    assert (totals.calls["alloc"], totals.calls["launch"], totals.recoveries) == (4, 3, 0)


def test_a_sweep_rejects_each_bad_error_path() -> None:
    cache = []

    def keeps() -> None:
        cache.append(cp.empty(8))
        cp.empty(8)
        cache.pop()

    def swallows() -> None:
        with contextlib.suppress(MemoryError):
            cp.empty(8)

    def stumbles() -> None:
        try:
            x = cp.empty(8)
        finally:
            del x

    with rejected("when cudaMalloc:2 fails: leak"):
        lockstep.assert_sweep(keeps)
    with rejected("did not reach the caller"):
        lockstep.assert_sweep(swallows)
    assert lockstep.assert_sweep(swallows, may_recover=True).recoveries == 2
    with rejected("UnboundLocalError"):
        lockstep.assert_sweep(stumbles)
