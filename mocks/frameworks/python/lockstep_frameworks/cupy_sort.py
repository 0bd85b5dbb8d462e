"""Stands in for CuPy's compiled sorts, which hold machine code but no PTX.

They are stable, put NaN last, and run on the current stream.
"""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

PRECEDES = """
#include <cupy/complex.cuh>
template <class T> __device__ bool precedes(T a, T b, bool descending) {
    return b != b ? a == a : descending ? b < a : a < b;
}
template <class T> __device__ int nan_class(complex<T> z) {
    return 2 * (z.real() != z.real()) + (z.imag() != z.imag());
}
template <class T> __device__ bool precedes(complex<T> a, complex<T> b, bool descending) {
    if (nan_class(a) != nan_class(b))
        return nan_class(a) < nan_class(b);
    return precedes(a.real(), b.real(), descending) ||
           (!precedes(b.real(), a.real(), descending) && precedes(a.imag(), b.imag(), descending));
}
"""

# Merges the sorted runs of each row in pairs: an element moves on by its rank in the other run.
MERGE = """
const long long start = i / length * length, run = (i - start) / width, other = (run ^ 1) * width;
const T mine = keys[start + order[i]];
long long low = other, high = min(other + width, length);
while (low < high) {
    const long long middle = (low + high) / 2;
    const T theirs = keys[start + order[start + middle]];
    if (run & 1 ? !precedes(mine, theirs, descending) : precedes(theirs, mine, descending))
        low = middle + 1;
    else
        high = middle;
}
merged[i - (run & 1) * width + low - other] = order[i];
"""


@functools.cache
def merge_kernel() -> Any:
    inputs = "raw T keys, raw int64 order, int64 length, int64 width, bool descending"
    return sys.modules["cupy"].ElementwiseKernel(
        inputs, "raw int64 merged", MERGE, "cupy_sort", preamble=PRECEDES
    )


def rows_at(address: int, dtype: Any, shape: Sequence[int]) -> Any:
    cupy = sys.modules["cupy"]
    size = math.prod(shape) * cupy.dtype(dtype).itemsize
    memory = cupy.cuda.UnownedMemory(address, size, None, cupy.cuda.get_device_id())
    return cupy.ndarray(
        (math.prod(shape[:-1]), shape[-1]), dtype, cupy.cuda.MemoryPointer(memory, 0)
    )


def order_by(keys: Any, descending: bool, order: Any = None) -> Any:
    """For each row, the indices that sort it. Equal keys stay as they are in `order`."""
    cupy = sys.modules["cupy"]
    rows, length = keys.shape
    if order is None:
        order = cupy.tile(cupy.arange(length, dtype="int64"), (rows, 1))
    merged = cupy.empty_like(order)
    for level in range(max(length - 1, 0).bit_length()):
        merge_kernel()(keys, order, length, 1 << level, descending, merged, size=order.size)
        order, merged = merged, order
    return order


def finish(destination: Any, values: Any) -> None:
    cupy = sys.modules["cupy"]
    destination[...] = values
    if int(cupy.__version__.split(".")[0]) < 14:  # later ones do not wait
        cupy.cuda.get_current_stream().synchronize()


def sort(dtype: Any, data: int, _: int, shape: Sequence[int], descending: bool = False) -> None:
    keys = rows_at(data, dtype, shape)
    finish(keys, sys.modules["cupy"].take_along_axis(keys, order_by(keys, descending), 1))


def argsort(
    dtype: Any, indices: int, data: int, _: int, shape: Sequence[int], descending: bool = False
) -> None:
    finish(rows_at(indices, "int64", shape), order_by(rows_at(data, dtype, shape), descending))


def lexsort(dtype: Any, indices: int, data: int, count: int, length: int) -> None:
    order = None
    for keys in rows_at(data, dtype, (count, length)):
        order = order_by(keys[None], False, order)
    finish(rows_at(indices, "int64", (length,)), order)


def replace(module: ModuleType) -> None:
    vars(module).update(sort=sort, argsort=argsort, lexsort=lexsort)
