"""Times the Python package against its peers. Run it where the wheel and pytest are installed.

usage: bench_python.py [values] [plugin] [device] [recording] [harness]

`device` needs CuPy and a GPU, and `recording` needs CuPy and `lockstep mock`.
"""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lockstep
import numpy as np


def fastest(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_seconds(action: Callable[[], object]) -> float:
    """With that of the processes which it starts."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = now()
    action()
    return now() - start


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def race(title: str, ours: Callable[..., object], peer: Callable[..., object], *pair: Any) -> None:
    repeats = 2 if pair[0].nbytes > 1 << 26 else 200
    before = peak_mib()
    own = fastest(partial(ours, *pair), repeats)
    grown = peak_mib() - before
    other = fastest(partial(peer, *pair), repeats)
    print(f"{title}: {own:.3g} s, {other / own:.1f} times as fast; peak memory +{grown:.0f} MiB")


def values() -> None:
    for size in (1 << 30, 800):  # the largest first, while the peak says something
        got, want = np.full(size // 8, 1.5), np.full(size // 8, 1.5)
        for dtype in ("float64", "float32", "int32"):
            pair = got.view(dtype), want.view(dtype)
            race(
                f"{size} B of {dtype}",
                lockstep.assert_same_bits,
                np.testing.assert_array_equal,
                *pair,
            )
        pair = got[::2], want[::2]
        race(
            f"every other of {size} B",
            lockstep.assert_same_bits,
            np.testing.assert_array_equal,
            *pair,
        )


def device() -> None:
    import cupy as cp
    import cupy.testing

    for size in (1 << 30, 800):
        pair = cp.full(size // 8, 1.5), cp.full(size // 8, 1.5)
        race(
            f"{size} B on the device",
            lockstep.assert_same_bits,
            cupy.testing.assert_array_equal,
            *pair,
        )


def plugin() -> None:
    """Both runs are on the mock, so the difference is the plugin's."""
    source = """import ctypes, pytest
@pytest.mark.parametrize("i", range({}))
def test(i): ctypes.CDLL("libcuda.so.1").cuInit(0)"""
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, capture_output=True, check=True)
        pytest = [sys.executable, "-m", "pytest", "-q"]
        without = ["lockstep", "mock", "--", *pytest, "-pno:lockstep"]
        added = {}
        for count in (1, 1, 2001):  # the first warms the caches
            Path(folder, "test_many.py").write_text(source.format(count))
            ours = cpu_seconds(partial(run, [*pytest, "--lockstep"]))
            added[count] = ours - cpu_seconds(partial(run, without))
        print(f"plugin: {added[1]:.2f} s a run, {(added[2001] - added[1]) / 2:.3f} ms a test")


def recording() -> None:
    import cupy as cp

    kernel = cp.RawKernel('extern "C" __global__ void k(float *x, float *y) { *y = *x; }', "k")
    pair = cp.ones(1, "f"), cp.ones(1, "f")

    def launch(count: int) -> None:
        for i in range(count):
            kernel((1,), (1,), pair[:: -1 if i % 2 else 1])

    def record(count: int) -> None:
        with lockstep.record() as recorded:
            launch(count)
        lockstep.assert_swapped(recorded, "k", 0, 1)

    record(2)
    for count in (10, 10_000, 100_000):
        plain, ours = (cpu_seconds(partial(each, count)) for each in (launch, record))
        print(
            f"{count} launches, recorded and judged: {ours:.3g} s, {ours / plain:.2f} times plain"
        )


def harness() -> None:
    variant = lockstep.Variant("idle", lambda: np.ones(1), id, np.asarray, on_host=True)
    for repeats in (10, 10_000):
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            window = lockstep.bench(variant, repeats=repeats, out=out).median_seconds["idle"]
            took = time.perf_counter() - start
            check = fastest(partial(lockstep.timing_check, Path(out, "timeline.csv"), repeats), 3)
        print(
            f"{repeats} events: {took:.3g} s, {window:.2g} s an empty window, check {check:.2g} s"
        )


if __name__ == "__main__":
    parts = {each.__name__: each for each in (values, plugin, device, recording, harness)}
    for name in sys.argv[1:] or ["values", "plugin", "harness"]:
        parts[name]()
