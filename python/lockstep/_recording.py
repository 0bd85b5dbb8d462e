"""Records what a part of a test asks of the mock, and makes its calls fail."""

from __future__ import annotations

import contextlib
import ctypes
import os
import weakref
from collections.abc import Iterator
from typing import Any

from ._native import AnyPath, call, encode, library, require_mock
from ._operations import Finding, Operation, Record, finding, operation
from ._pools import free_dropped, unpooled


class Recording:
    """Comes from record() or inject(). It may be read inside their block, and after it."""

    def __init__(self, fail: str | None) -> None:
        self._handle = ctypes.c_void_p()
        self._read: dict[str, list[Operation]] = {}  # by kind, and all under ""
        call("lk_recording_start", True, fail and encode(fail), self._handle)
        weakref.finalize(self, library().lk_recording_free, self._handle)

    def _view(self) -> int:
        free_dropped()
        return int(library().lk_recording_view(self._handle))

    def _of_kind(self, kind: str) -> list[Operation]:
        view = Record.from_address(self._view())
        known = self._read.setdefault("", [])
        for new in map(operation, view.ops[len(known) : view.op_count]):
            known.append(new)
            self._read.setdefault(new.kind, []).append(new)
        return list(self._read.get(kind, ()))

    @property
    def operations(self) -> list[Operation]:
        """All of them, in the order in which they were asked for."""
        return self._of_kind("")

    @property
    def launches(self) -> list[Operation]:
        return self._of_kind("launch")

    @property
    def uploads(self) -> list[Operation]:
        return self._of_kind("upload")

    @property
    def downloads(self) -> list[Operation]:
        return self._of_kind("download")

    @property
    def allocations(self) -> list[Operation]:
        return self._of_kind("alloc")

    @property
    def frees(self) -> list[Operation]:
        return self._of_kind("free")

    @property
    def streams(self) -> set[int]:
        """Those that any operation was put on."""
        return {op.stream for op in self.operations if op.stream is not None}

    @property
    def findings(self) -> list[Finding]:
        view = Record.from_address(self._view())
        return list(map(finding, view.findings[: view.finding_count]))

    def launches_of(self, kernel: str) -> list[Operation]:
        """`kernel` is a name in the PTX or an unqualified C++ name, with * for any text."""
        matches = library().lk_kernel_is
        return [op for op in self.launches if matches(encode(op.name), encode(kernel))]

    def forget(self) -> None:
        """Drops the operations so far, as between the set-up and the step under test."""
        free_dropped()
        library().lk_recording_forget(self._handle)
        self._read.clear()

    def save_trace(self, path: AnyPath) -> None:
        """For assert_trace()."""
        free_dropped()
        call("lk_recording_save", self._handle, os.fsencode(path))


@contextlib.contextmanager
def recorded(fail: str | None) -> Iterator[Recording]:
    __tracebackhide__ = True
    require_mock()
    free_dropped()
    recording = Recording(fail)
    try:
        with unpooled():
            yield recording
    finally:
        library().lk_recording_stop(recording._handle)


def record() -> contextlib.AbstractContextManager[Recording]:
    """Records the block of a `with`. Recordings may nest."""
    return recorded(None)


@contextlib.contextmanager
def inject(
    *,
    allocation: int | None = None,
    kernel: str | None = None,
    call: str | None = None,
    nth: int = 1,
    onward: bool = False,
) -> Iterator[Recording]:
    """Records the block of a `with`, in which one thing fails, counted from 1: that `allocation` of
    device memory, the `nth` launch of a `kernel`, or the `nth` `call` of a CUDA function or of a
    class such as "copy". With `onward` every later one fails too. The block must get that far."""
    __tracebackhide__ = True
    if [allocation, kernel, call].count(None) != 2:
        raise TypeError("inject() takes one of allocation, kernel and call")
    if allocation is not None:
        if nth != 1:
            raise TypeError("inject() takes no nth beside allocation, which is the number itself")
        call, nth = "device-alloc", allocation
    rule = f"{call or f'kernel={kernel}'}:{nth}{'+' if onward else ''}"
    with recorded(rule) as recording:
        try:
            yield recording
        except Exception:
            require_failure(recording, rule)
            raise
        require_failure(recording, rule)


def require_failure(recording: Recording, rule: str) -> None:
    __tracebackhide__ = True
    if not library().lk_recording_has_injected(recording._handle):
        raise AssertionError(f"{rule} failed nothing: the block never made that call")


def buffer_of(array: Any) -> int:
    """The number of the buffer that holds a living device array, or an address."""
    require_mock()
    interface = getattr(array, "__cuda_array_interface__", None)
    address = interface["data"][0] if interface else int(array)
    number = int(library().lk_recordings_buffer_at(address))
    if not number:
        raise ValueError(f"no buffer holds the address {address:#x}")
    return number
