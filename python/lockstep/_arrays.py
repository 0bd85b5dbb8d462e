"""Assertions on values, in NumPy's arrays or in any that has __cuda_array_interface__."""

from __future__ import annotations

import ctypes
import functools
import operator
import struct
from collections.abc import Mapping
from ctypes import c_bool, c_double, c_uint64
from typing import Any

from ._native import call, decode, encode, library, structure

MOST_AXES, DTYPES = 32, 14
Tolerance = structure("lk_tolerance", ulp=c_uint64, rtol=c_double, atol=c_double, allow_inf=c_bool)


@functools.cache
def packing(rank: int) -> struct.Struct:
    """An lk_tensor with so many axes."""
    gap = 8 * (MOST_AXES - rank)
    return struct.Struct(f"3Q2i{rank}N{gap}x{rank}n{gap}x")


@functools.cache
def type_of(typestr: str) -> int:
    """The lk_dtype."""
    import numpy

    dtype = numpy.dtype(typestr)
    for code in range(DTYPES):
        if decode(library().lk_dtype_name(code)) == dtype.name and dtype.isnative:
            return code
    raise TypeError(f"cannot compare values of type {dtype}")


@functools.cache
def downloader() -> int:
    return ctypes.cast(library().lk_caller_download, ctypes.c_void_p).value or 0


def on_host(array: Any) -> Any:
    import numpy

    if type(array) is not numpy.ndarray:
        if isinstance(array, numpy.ma.MaskedArray):
            raise TypeError("a masked array would lose its mask; give array.filled(numpy.nan)")
        given, array = array, numpy.asarray(array)
        if isinstance(given, (list, tuple)) and array.dtype.kind in "fc":
            large = abs(array) >= 2**53
            if large.any() and (numpy.asarray(given, object)[large] != array[large]).any():
                raise TypeError("NumPy would round this list's large integers; give an array")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def strides_of(interface: Any) -> list[int]:
    if interface.get("strides") is not None:
        return list(interface["strides"])
    strides: list[int] = []
    step = int(interface["typestr"][2:].partition("[")[0])
    for extent in reversed(interface["shape"]):
        strides.insert(0, step)
        step *= extent
    return strides


def describe(array: Any, keep: list[Any], name: str | None = None) -> bytes:
    """An lk_tensor, which is valid as long as `keep` lives."""
    interface = getattr(array, "__cuda_array_interface__", None)
    download = 0 if interface is None else downloader()
    if interface is None:
        array = on_host(array)
        interface = array.__array_interface__
    elif interface.get("mask") is not None:
        raise TypeError("cannot compare a device array that has a mask")
    shape = interface["shape"]
    if len(shape) > MOST_AXES:
        raise ValueError(f"an array may have {MOST_AXES} axes, and this one has {len(shape)}")
    code, strides = type_of(interface["typestr"]), strides_of(interface)
    text = None if name is None else ctypes.create_string_buffer(encode(name))
    keep += [array, text]
    label = ctypes.addressof(text) if text else 0
    address = interface["data"][0] or 0
    return packing(len(shape)).pack(label, address, download, code, len(shape), *shape, *strides)


def describe_set(arrays: Any, keep: list[Any]) -> tuple[bytes, int]:
    named = arrays if isinstance(arrays, Mapping) else {"": arrays}
    names = sorted(named, key=lambda name: encode(str(name)))
    return b"".join(describe(named[name], keep, str(name)) for name in names), len(names)


def compare(got: Any, want: Any, tolerance: Any) -> None:
    __tracebackhide__ = True
    keep: list[Any] = []
    call("lk_tensor_compare", describe(got, keep), describe(want, keep), tolerance)


def assert_same_bits(got: Any, want: Any) -> None:
    """The parity rule: the same type and shape, NaN in the same places but not in all, no infinity,
    and the same bits in every other value."""
    __tracebackhide__ = True
    compare(got, want, None)


assert_same_array = assert_same_bits


def assert_within_ulp(got: Any, want: Any, ulp: int) -> None:
    """The parity rule, but finite values may be `ulp` representable numbers apart."""
    __tracebackhide__ = True
    if not 0 <= operator.index(ulp) < 2**64:
        raise ValueError(f"ulp must be from 0 to 2**64 - 1, not {ulp}")
    compare(got, want, ctypes.byref(Tolerance(ulp)))


def assert_close(
    got: Any, want: Any, *, rtol: float = 0, atol: float = 0, allow_inf: bool = False
) -> None:
    """The parity rule, but finite values pass if |got - want| <= atol + rtol |want|."""
    __tracebackhide__ = True
    compare(got, want, ctypes.byref(Tolerance(0, rtol, atol, allow_inf)))


def assert_same_nan_mask(got: Any, want: Any) -> None:
    """NaN stands in the same places, and not in all. The other values are not compared."""
    __tracebackhide__ = True
    keep: list[Any] = []
    call("lk_tensor_compare_masks", describe(got, keep), describe(want, keep))


def assert_parity(got: Any, want: Any) -> None:
    """The parity rule on two mappings of names to arrays. Some may be all NaN, but not every one."""
    __tracebackhide__ = True
    keep: list[Any] = []
    call("lk_tensor_compare_sets", *describe_set(got, keep), *describe_set(want, keep), None)


def checksum(state: Any) -> int:
    """Of an array, or of a tuple or mapping of them. AssertionError for an infinity or all NaN."""
    keep: list[Any] = []
    arrays = dict(enumerate(state)) if isinstance(state, tuple) else state
    total = c_uint64()
    call("lk_tensor_checksum", *describe_set(arrays, keep), total)
    return total.value
