"""Runs a callable again and again, with each of its CUDA calls failing in turn."""

from __future__ import annotations

import ctypes
import gc
import traceback
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_bool, c_char, c_int, c_size_t, c_uint, c_void_p
from typing import Any, NamedTuple

from ._native import CHECK, DEVICE, OK, Error, call, decode, fail, library, require_mock, structure
from ._pools import free_dropped, unpooled

CLASSES = 6
Scenario = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(Error))
Sweep = structure(
    "lk_sweep",
    scenario=Scenario,
    context=c_void_p,
    classes=c_uint,
    skip_host=c_bool,
    no_exec=c_bool,
    may_recover=c_bool,
    may_retry=c_bool,
)
Totals = structure(
    "lk_sweep_totals",
    calls=c_size_t * CLASSES,
    host_allocations=c_size_t,
    runs=c_size_t,
    recoveries=c_size_t,
    summary=c_char * 256,
)

# These are no report of a failed call, but a check that failed or a bug on the error path.
MISTAKES = (AssertionError, AttributeError, LookupError, NameError, TypeError)


class SweepTotals(NamedTuple):
    calls: dict[str, int]  # that were failed, by class
    runs: int
    recoveries: int


def explain(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (at {place.filename}:{place.lineno})"


def assert_sweep(
    scenario: Callable[[], object],
    *,
    calls: str | Iterable[str] = ("alloc", "copy", "launch"),
    may_recover: bool = False,
) -> SweepTotals:
    """`scenario` creates, uses and releases the thing under test, with the same calls each time.
    With each call of these classes failing, once and then from there on, it must raise, and leave
    no leak and no finding. "create" and "sync" are classes too. With `may_recover` it may return."""
    __tracebackhide__ = True
    require_mock()
    names = [decode(library().lk_call_class_name(code)) for code in range(CLASSES - 1)]
    chosen = {calls} if isinstance(calls, str) else set(calls)
    if not chosen or not chosen <= set(names):
        raise ValueError(f"calls must be some of {', '.join(names)}, not {sorted(chosen)}")
    interruptions: list[BaseException] = []

    def attempt(_: object, error: Any) -> int:
        status = OK
        with unpooled():
            try:
                scenario()
            except Exception as raised:  # noqa: BLE001
                status = fail(
                    error, CHECK if isinstance(raised, MISTAKES) else DEVICE, explain(raised)
                )
            except BaseException as raised:  # noqa: BLE001 (Ctrl-C, or pytest's fail or skip)
                interruptions.append(raised)
                status = fail(error, CHECK, explain(raised))
            gc.collect()
        return status

    classes = sum(1 << names.index(name) for name in chosen)
    sweep = Sweep(Scenario(attempt), None, classes, True, False, may_recover, True)
    mock, totals = c_void_p(), Totals()
    call("lk_mock_open", None, mock)
    gc.collect()
    free_dropped()
    gc.freeze()  # so that each collection looks only at what the scenario has made
    try:
        call("lk_test_sweep", mock, ctypes.byref(sweep), ctypes.byref(totals))
    finally:
        gc.unfreeze()
        if interruptions:
            raise interruptions[0]
    return SweepTotals(dict(zip(names, totals.calls)), totals.runs, totals.recoveries)
