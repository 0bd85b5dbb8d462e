"""Assertions on a recording. Launches count from 0, and so do a launch's pointer arguments, with
scalars and null pointers left out. A recording that holds nothing to judge does not pass."""

from __future__ import annotations

import ctypes
import gc
import os
from collections.abc import Iterable
from typing import Any

from ._arrays import on_host, strides_of
from ._native import AnyPath, call, encode
from ._pools import free_dropped
from ._recording import Recording, buffer_of


def assert_launch_order(recording: Recording, *kernels: str | Iterable[str]) -> None:
    """Exactly these kernels were launched, in this order."""
    __tracebackhide__ = True
    groups = ([each] if isinstance(each, str) else each for each in kernels)
    names = [encode(name) for group in groups for name in group]
    array = (ctypes.c_char_p * len(names))(*names)
    call("lk_contract_launch_order", recording._view(), array, len(names))


assert_launch_list = assert_launch_order


def assert_one_stream(recording: Recording) -> None:
    """There was a launch, and all launches, copies and memsets went to one stream."""
    __tracebackhide__ = True
    call("lk_contract_one_stream", recording._view())


def assert_buffer(recording: Recording, launch: int, pointer: int, buffer: Any) -> None:
    """That pointer of the launch points into this device array, or the buffer of this number."""
    __tracebackhide__ = True
    number = buffer if isinstance(buffer, int) and buffer < 2**32 else buffer_of(buffer)
    call("lk_contract_buffer", recording._view(), launch, pointer, number)
    interface = getattr(buffer, "__cuda_array_interface__", None)
    if interface:  # a pool cuts many arrays from one buffer
        spans = [step * (size - 1) for step, size in zip(strides_of(interface), interface["shape"])]
        first = interface["data"][0] + sum(span for span in spans if span < 0)
        last = first + sum(map(abs, spans))
        call("lk_recording_points_into", recording._handle, launch, pointer, first, last)


def assert_swapped(recording: Recording, kernel: str, a: int, b: int) -> None:
    """The kernel ran at least twice, with pointers a and b swapped from each launch to the next."""
    __tracebackhide__ = True
    call("lk_contract_swapped", recording._view(), encode(kernel), a, b)


def assert_swapped_between(recording: Recording, first: int, second: int, a: int, b: int) -> None:
    """Pointers a and b of the first launch differ, and the second has them the other way round."""
    __tracebackhide__ = True
    call("lk_contract_swapped_between", recording._view(), first, second, a, b)


def assert_uploaded_once(recording: Recording, symbol: str, value: Any) -> None:
    """A __constant__ or __device__ variable was set exactly once, to these bytes or this array."""
    __tracebackhide__ = True
    data = value if isinstance(value, bytes) else on_host(value).tobytes()
    call("lk_contract_uploaded_once", recording._view(), encode(symbol), data, len(data))


def assert_trace(recording: Recording, path: AnyPath) -> None:
    """The recording equals the one that Recording.save_trace() has stored."""
    __tracebackhide__ = True
    free_dropped()
    call("lk_recording_matches", recording._handle, os.fsencode(path))


def assert_no_findings(recording: Recording) -> None:
    """The mock was used, and found nothing."""
    __tracebackhide__ = True
    call("lk_contract_no_findings", recording._view())


def assert_finding(recording: Recording, kind: str, words: str = "") -> None:
    """For a negative control: there is a finding of this kind whose message holds the words. Such
    findings then fail neither the test nor the run."""
    __tracebackhide__ = True
    code = ctypes.c_int()
    call("lk_finding_kind_parse", encode(kind), code)
    call("lk_test_expect_finding", recording._view(), code, encode(words))


def assert_no_calls(recording: Recording) -> None:
    """For a refusal: there was no CUDA call at all."""
    __tracebackhide__ = True
    call("lk_contract_no_calls", recording._view())


def assert_no_leaks(recording: Recording) -> None:
    """What the recorded block made has been released by now, once, and there is no finding."""
    __tracebackhide__ = True
    gc.collect()
    free_dropped()
    call("lk_recording_no_leaks", recording._handle)
