"""The harness and the gates, with the files that pass between them."""

from __future__ import annotations

import itertools
import json
import time
from pathlib import Path
from typing import Any

import cupy as cp
import lockstep
import numpy as np
import pytest


def on_host(name: str = "add", **changes: Any) -> lockstep.Variant:
    parts: dict[str, Any] = {
        "construct": lambda: np.zeros(8),
        "window": lambda state: np.add(state, 1, out=state),
        "inspect": lambda state: state,
    }
    return lockstep.Variant(name, **{**parts, **changes}, case="sum", on_host=True)


def test_device_timings_pass_the_timing_check(tmp_path: Path) -> None:
    stream, released = cp.cuda.Stream(non_blocking=True), []
    variant = lockstep.Variant(
        "add",
        construct=lambda: cp.zeros(64),
        window=lambda state: cp.add(state, 1, out=state),
        inspect=lambda state: {"u": state},
        release=lambda state: released.append(float(state[0])),
        work=64,
    )
    with stream:
        timings = lockstep.bench(
            variant, repeats=3, stream=stream, out=tmp_path, settings={"n": 64}
        )
    assert released == [1, 1, 1]
    assert timings.median_seconds["add"] > 0
    assert timings.timing["device"]["kind"] == ("mock" if lockstep.on_mock() else "gpu")
    assert lockstep.timing_check(tmp_path / "timeline.csv", events=3, strict=True)
    with pytest.raises(lockstep.GateFailed):
        lockstep.timing_check(tmp_path / "timeline.csv", events=4)
    with pytest.raises(ValueError, match="empty"):
        lockstep.bench(variant, out=tmp_path)


def test_no_time_counts_if_the_variants_differ() -> None:
    variants = [on_host(), on_host("other", window=lambda state: state.fill(2))]
    with pytest.raises(lockstep.GateFailed, match="parity/sum"):
        lockstep.bench(variants)
    timings = lockstep.bench(variants, check=False)
    assert not timings
    assert timings.median_seconds == {}


def test_health_and_the_deadline() -> None:
    with pytest.raises(lockstep.GateFailed, match="health/add: repeat 0, after the window"):
        lockstep.bench(on_host(window=lambda state: state.fill(np.nan)))
    with pytest.raises(lockstep.GateFailed, match="deadline"):
        lockstep.bench(on_host(window=lambda _: time.sleep(0.02)), max_wall_seconds=0.01)


def test_an_exception_comes_back_after_the_release() -> None:
    released: list[Any] = []
    with pytest.raises(ZeroDivisionError):
        lockstep.bench(on_host(window=lambda _: 1 / 0, release=released.append))
    assert len(released) == 1


def write_times(path: Path, seconds: float) -> Path:
    times = [seconds * (1 + k / 1000) for k in range(8)]
    result = {"command": "step", "mean": sum(times) / 8, "times": times}
    path.write_text(json.dumps({"results": [result]}))
    return path


def test_a_slowdown_fails_both_timing_gates(tmp_path: Path) -> None:
    levels = itertools.chain([1] * 8, [2] * 8)
    nights = [write_times(tmp_path / f"{i:02}.json", level) for i, level in enumerate(levels)]
    assert lockstep.timing_compare(nights[0], nights[1]).verdict == "pass"
    assert lockstep.timing_compare(nights[0], nights[-1], threshold=150)
    with pytest.raises(lockstep.GateFailed, match="step"):
        lockstep.timing_compare(nights[0], nights[-1])
    assert lockstep.timing_trend(*nights[:8])
    assert not lockstep.timing_trend(*nights, check=False)
    with pytest.raises(ValueError, match="missing"):
        lockstep.timing_compare(nights[0], tmp_path / "missing.json")


def test_profiles(tmp_path: Path) -> None:
    head = "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name"
    for name, launches in ("base", 2), ("later", 8):
        (tmp_path / name).write_text(
            f"{head}\n100,{launches}000,{launches},1000,1000,1000,1000,0,k\n"
        )
    assert lockstep.profile_show(tmp_path / "later").metrics["launches"] == 8
    step = lockstep.profile_diff(tmp_path / "base", tmp_path / "later", 3)
    assert step.data["exhibits"][0]["rows"][0][0] == "k"
    assert 2 in step.metrics.values()


def test_the_callers_own_context_stays_current() -> None:
    driver = cp.cuda.driver
    cp.zeros(1)
    own = driver.ctxCreate(0)
    seen = []

    def construct() -> Any:
        seen.append(driver.ctxGetCurrent())
        return np.ones(1)

    try:
        lockstep.bench(lockstep.Variant("idle", construct, id, np.asarray), repeats=2)
        assert [*seen, driver.ctxGetCurrent()] == [own] * 3
    finally:
        driver.ctxDestroy(own)
