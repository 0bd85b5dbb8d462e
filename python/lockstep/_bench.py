"""The timing harness of lockstep/bench.h, on callables."""

from __future__ import annotations

import ctypes
import json
import operator
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._arrays import checksum
from ._gates import GateFailed, Result
from ._native import CHECK, OK, STATE, AnyPath, CannotJudge, Error, call, encode, fail, structure

Event = structure(
    "lk_bench_event", repeat=c_size_t, after_window=c_bool, deadline=c_double, checksum=c_uint64
)
Phase = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(Event), POINTER(Error))
Release = ctypes.CFUNCTYPE(None, c_void_p)
NativeVariant = structure(
    "lk_bench_variant",
    name=c_char_p,
    case_name=c_char_p,
    loop=c_char_p,
    work=c_double,
    bytes=c_double,
    on_host=c_bool,
    timing_only=c_bool,
    force_history_valid=c_bool,
    waits=c_bool,
    verified=c_char_p,
    self=c_void_p,
    open=c_void_p,
    close=c_void_p,
    construct=Phase,
    warm_up=Phase,
    window=Phase,
    inspect=Phase,
    release=Release,
)
Setting = structure("lk_bench_setting", name=c_char_p, value=c_double)
Plan = structure(
    "lk_bench_plan",
    workload=c_char_p,
    unit=c_char_p,
    repeats=c_size_t,
    max_wall_seconds=c_double,
    variants=POINTER(NativeVariant),
    variant_count=c_size_t,
    settings=POINTER(Setting),
    setting_count=c_size_t,
    summarise=c_void_p,
    self=c_void_p,
)


@dataclass
class Variant:
    """One way of doing the work. `construct` returns the same fresh state each time, and the other
    callables are given it. Only `window` is timed, up to the end of its work on the device.

    `inspect` returns the state's values: an array, or a tuple or mapping of them. The state is
    unhealthy if it raises AssertionError, or if the values hold an infinity or nothing but NaN.
    """

    name: str
    construct: Callable[[], Any]
    window: Callable[[Any], object]
    inspect: Callable[[Any], Any]
    warm_up: Callable[[Any], object] | None = None
    release: Callable[[Any], object] | None = None
    case: str | None = None  # variants of one case must end in the same bits
    work: float = 0  # in one window, in the plan's unit
    bytes: float = 0  # the least memory traffic of one window
    on_host: bool = False  # it uses no device


class Timings(Result):
    """The harness's verdict. `timing` is its timing.json."""

    def __init__(self, folder: Path) -> None:
        super().__init__(json.loads((folder / "result.json").read_bytes()))
        self.timing: dict[str, Any] = json.loads((folder / "timing.json").read_bytes())
        # Of each variant whose times count.
        self.median_seconds: dict[str, float] = {
            each["variant"]: each["median_seconds"]
            for each in self.timing["summary"]["variants"]
            if each["count"]
        }


class Runner:
    """Holds the state of a variant's event, and keeps the exceptions that C cannot pass on."""

    def __init__(self, variant: Variant, raised: list[BaseException]) -> None:
        self.variant, self.raised = variant, raised
        self.states: list[Any] = []

    def phase(self, action: Callable[[Any], object], may_be_unhealthy: bool = False) -> Any:
        def guarded(_: object, event: Any, error: Any) -> int:
            try:
                if not self.raised:
                    action(event.contents)
            except BaseException as raised:  # noqa: BLE001
                if may_be_unhealthy and isinstance(raised, AssertionError):
                    return fail(error, CHECK, str(raised) or "an assertion failed")
                self.raised.append(raised)
            return fail(error, STATE, "an exception") if self.raised else OK

        return Phase(guarded)

    def inspect(self, event: Any) -> None:
        values = self.variant.inspect(*self.states)
        if values is None:
            raise TypeError(f"inspect of variant {self.variant.name!r} must return the values")
        event.checksum = checksum(values)

    def release(self, _: object) -> None:
        try:
            if self.states and self.variant.release:
                self.variant.release(*self.states)
        except BaseException as raised:  # noqa: BLE001
            self.raised.append(raised)
        self.states.clear()

    def native(self) -> Any:
        variant, states = self.variant, self.states
        return NativeVariant(
            name=encode(variant.name),
            case_name=encode(variant.case) if variant.case else None,
            work=variant.work,
            bytes=variant.bytes,
            on_host=variant.on_host,
            construct=self.phase(lambda _: states.append(variant.construct())),
            warm_up=self.phase(lambda _: variant.warm_up and variant.warm_up(*states)),
            window=self.phase(lambda _: variant.window(*states)),
            inspect=self.phase(self.inspect, may_be_unhealthy=True),
            release=Release(self.release),
        )


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        return int((protocol() if callable(protocol) else protocol)[1])
    return operator.index(getattr(stream, "ptr", getattr(stream, "handle", stream)))


def bench(
    variants: Variant | Sequence[Variant],
    *,
    repeats: int = 5,
    max_wall_seconds: float = 120,
    workload: str = "python",
    unit: str = "units",
    settings: Mapping[str, float] | None = None,
    stream: Any = 0,
    out: AnyPath | None = None,
    check: bool = True,
) -> Timings:
    """Times the variants in turns. A time counts only if every event of its case was healthy, all
    ended in the same bits, and the deadline was met; else GateFailed is raised, unless check=False.

    `out`, a new or empty folder, gets timing.json, timeline.csv with its manifest, and the result.
    `stream`, the one that the work goes to, gives the timeline its start and end on the device.
    """
    __tracebackhide__ = True
    raised: list[BaseException] = []
    listed = [variants] if isinstance(variants, Variant) else variants
    natives = [Runner(variant, raised).native() for variant in listed]
    values = [Setting(encode(name), value) for name, value in (settings or {}).items()]
    plan = Plan(encode(workload), encode(unit), max(repeats, 0), max_wall_seconds)
    plan.variants, plan.variant_count = (NativeVariant * len(natives))(*natives), len(natives)
    plan.settings, plan.setting_count = (Setting * len(values))(*values), len(values)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out).absolute()
        try:
            call("lk_caller_bench", ctypes.byref(plan), stream_handle(stream), os.fsencode(folder))
        except RuntimeError:
            if not raised:
                raise
        if raised:
            raise raised[0]
        timings = Timings(folder)
    if check and not timings:
        raise (GateFailed if timings.verdict == "fail" else CannotJudge)(timings)
    return timings
