"""Lockstep's C library: where it is, what it declares, and its errors as exceptions."""

from __future__ import annotations

import ctypes
import functools
import os
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Union
from unittest import SkipTest

from ._tree import prefix

AnyPath = Union[str, "os.PathLike[str]"]

OK, ARGUMENT, INPUT, IO, MEMORY, DEVICE, UNAVAILABLE, STATE, CHECK = range(9)


class CannotJudge(RuntimeError):
    """There is no verdict, as with the command's exit 3. The message gives the cause."""


class NeedsMock(CannotJudge, SkipTest):
    """The process is not on the mock. pytest and unittest skip the test, with this reason."""


EXCEPTIONS: dict[int, type[Exception]] = {
    ARGUMENT: ValueError,
    INPUT: ValueError,
    IO: OSError,
    MEMORY: MemoryError,
    UNAVAILABLE: CannotJudge,
    CHECK: AssertionError,
}


def structure(name: str, /, **fields: Any) -> Any:
    """The C structure of this name, or its first fields. A test holds each to the headers."""
    made = type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})
    STRUCTURES.append(made)
    return made


STRUCTURES: list[Any] = []
Error = structure("lk_error", status=c_int, message=c_char * 1024)

# The arguments of the functions that return an lk_status, less the lk_error that comes last.
FALLIBLE: dict[str, list[Any]] = {
    "lk_caller_bench": [c_void_p, c_void_p, c_char_p],
    "lk_caller_find_gpu": [],
    "lk_contract_buffer": [c_void_p, c_size_t, c_size_t, c_uint],
    "lk_contract_launch_order": [c_void_p, c_void_p, c_size_t],
    "lk_contract_no_calls": [c_void_p],
    "lk_contract_no_findings": [c_void_p],
    "lk_contract_one_stream": [c_void_p],
    "lk_contract_swapped": [c_void_p, c_char_p, c_size_t, c_size_t],
    "lk_contract_swapped_between": [c_void_p, c_size_t, c_size_t, c_size_t, c_size_t],
    "lk_contract_uploaded_once": [c_void_p, c_char_p, c_char_p, c_size_t],
    "lk_finding_kind_parse": [c_char_p, POINTER(c_int)],
    "lk_mock_open": [c_char_p, POINTER(c_void_p)],
    "lk_recording_matches": [c_void_p, c_char_p],
    "lk_recording_no_leaks": [c_void_p],
    "lk_recording_points_into": [c_void_p, c_size_t, c_size_t, c_uint64, c_uint64],
    "lk_recording_save": [c_void_p, c_char_p],
    "lk_recording_start": [c_bool, c_char_p, POINTER(c_void_p)],
    "lk_result_write_folder": [c_void_p, c_char_p],
    "lk_tensor_checksum": [c_char_p, c_size_t, POINTER(c_uint64)],
    "lk_tensor_compare": [c_char_p, c_char_p, c_void_p],
    "lk_tensor_compare_masks": [c_char_p, c_char_p],
    "lk_tensor_compare_sets": [c_char_p, c_size_t, c_char_p, c_size_t, c_void_p],
    "lk_test_accept": [c_char_p, c_char_p],
    "lk_test_excuse": [],
    "lk_test_expect_finding": [c_void_p, c_int, c_char_p],
    "lk_test_sweep": [c_void_p, c_void_p, c_void_p],
}

# The result and the arguments of the others.
PLAIN: dict[str, list[Any]] = {
    "lk_call_class_name": [c_char_p, c_int],
    "lk_dtype_name": [c_char_p, c_int],
    "lk_finding_kind_name": [c_char_p, c_int],
    "lk_kernel_is": [c_bool, c_char_p, c_char_p],
    "lk_recording_forget": [None, c_void_p],
    "lk_recording_free": [None, c_void_p],
    "lk_recording_has_injected": [c_bool, c_void_p],
    "lk_recording_stop": [None, c_void_p],
    "lk_recording_view": [c_void_p, c_void_p],
    "lk_recordings_buffer_at": [c_uint, c_uint64],
    "lk_result_create": [c_void_p, c_char_p],
    "lk_result_destroy": [None, c_void_p],
    "lk_result_error": [None, c_void_p, POINTER(Error)],
    "lk_test_begin": [None, c_char_p],
    "lk_test_check": [c_int, POINTER(c_char_p)],
    "lk_test_end": [None],
    "lk_test_is_on_mock": [c_bool],
}


@functools.cache
def library() -> ctypes.CDLL:
    versions = sorted(Path(prefix()).glob("lib/liblockstep.so.*"))  # the first is the soname
    if not versions:
        raise CannotJudge(f"{prefix()} has no lib/liblockstep.so; install lockstep-cuda again")
    loaded = ctypes.CDLL(str(versions[0]))
    for name, arguments in FALLIBLE.items():
        getattr(loaded, name).argtypes = [*arguments, POINTER(Error)]
    for name, (result, *arguments) in PLAIN.items():
        getattr(loaded, name).restype = result
        getattr(loaded, name).argtypes = arguments
    return loaded


def call(name: str, *arguments: Any) -> None:
    __tracebackhide__ = True
    error = Error()
    status = getattr(library(), name)(*arguments, error)
    if status != OK:
        raise EXCEPTIONS.get(status, RuntimeError)(decode(error.message))


def fail(error: Any, status: int, message: str) -> int:
    """Fills the lk_error that a callback was given."""
    error.contents.status = status
    error.contents.message = encode(message)[: Error.message.size - 1]
    return status


def encode(text: str) -> bytes:
    return text.replace("\0", " ").encode(errors="backslashreplace")


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def on_mock() -> bool:
    """Whether this process runs under `pytest --lockstep` or `lockstep mock`."""
    return bool(os.environ.get("LOCKSTEP_MOCK_REPORT") or library.cache_info().currsize) and bool(
        library().lk_test_is_on_mock()
    )


def require_mock() -> None:
    __tracebackhide__ = True
    if not on_mock():
        raise NeedsMock("needs the mock: use pytest --lockstep, or lockstep mock -- python ...")
