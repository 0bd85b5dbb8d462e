"""What a recording holds, as Python's values."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_uint64
from ctypes import c_void_p as c_address
from typing import Any, NamedTuple

from ._native import decode, library, structure

Place = structure("lk_mock_place", buffer=c_uint, offset=c_uint64)
Buffers = structure("lk_mock_buffers", ids=POINTER(c_uint), count=c_size_t)
Arg = structure(
    "lk_mock_arg",
    kind=c_int,
    size=c_size_t,
    bytes=c_address,
    integer=c_int64,
    real=c_double,
    place=Place,
)
Op = structure(
    "lk_mock_op",
    kind=c_int,
    call=c_char_p,
    line=c_char_p,
    name=c_char_p,
    result=c_int,
    stream=c_int,
    object=c_uint,
    **{"from": Place},
    to=Place,
    bytes=c_uint64,
    data=c_address,
    grid=c_uint * 3,
    block=c_uint * 3,
    shared_bytes=c_uint,
    args=POINTER(Arg),
    arg_count=c_size_t,
    passed=Buffers,
    read=Buffers,
    written=Buffers,
)
Found = structure(
    "lk_mock_finding", kind=c_int, message=c_char_p, count=c_uint64, allowed=c_bool, stack=c_char_p
)
Record = structure(
    "lk_mock_record",
    ops=POINTER(Op),
    op_count=c_size_t,
    findings=POINTER(Found),
    finding_count=c_size_t,
)

# In the order of lk_mock_op_kind.
KINDS = (
    *("alloc", "free", "upload", "download", "copy", "memset", "launch", "host-function"),
    *("graph-launch", "event-record", "event-wait", "sync", "create", "destroy", "profiler"),
    *("failed", "library"),
)


class Pointer(NamedTuple):
    """A place in a buffer. Buffers are numbered in order of creation; see buffer_of()."""

    buffer: int
    offset: int = 0


class Operation(NamedTuple):
    kind: str  # "launch", "upload", "alloc", "free", ...
    call: str  # the CUDA function
    line: str  # as in a trace
    name: str  # of the kernel, as in its PTX, or of the symbol
    stream: int | None  # 0 is the legacy default stream
    source: Pointer | None  # None for pageable host memory
    target: Pointer | None  # also the buffer of an allocation or a free
    size: int  # in bytes
    data: bytes | None  # what was uploaded to a symbol
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    args: tuple[int | float | Pointer | bytes, ...]  # a structure comes as its bytes
    buffers: tuple[int, ...]  # passed to the kernel, those inside structures too
    reads: tuple[int, ...]
    writes: tuple[int, ...]

    def __repr__(self) -> str:
        return f"<{self.line}>"


class Finding(NamedTuple):
    kind: str  # "shared-race", "leak", ...
    message: str


def pointer(place: Any) -> Pointer | None:
    return Pointer(place.buffer, place.offset) if place.buffer else None


def argument(arg: Any) -> int | float | Pointer | bytes:
    if arg.kind == 3:
        return ctypes.string_at(arg.bytes, arg.size)
    if arg.kind == 2:
        return Pointer(arg.place.buffer, arg.place.offset)
    return float(arg.real) if arg.kind == 1 else int(arg.integer)


def numbers(buffers: Any) -> tuple[int, ...]:
    return tuple(buffers.ids[: buffers.count])


def operation(op: Any) -> Operation:
    return Operation(
        KINDS[op.kind],
        decode(op.call),
        decode(op.line),
        decode(op.name),
        op.stream if op.stream >= 0 else None,
        pointer(getattr(op, "from")),
        pointer(op.to),
        op.bytes,
        ctypes.string_at(op.data, op.bytes) if op.data else None,
        tuple(op.grid),
        tuple(op.block),
        op.shared_bytes,
        tuple(map(argument, op.args[: op.arg_count])),
        numbers(op.passed),
        numbers(op.read),
        numbers(op.written),
    )


def finding(found: Any) -> Finding:
    return Finding(decode(library().lk_finding_kind_name(found.kind)), decode(found.message))
