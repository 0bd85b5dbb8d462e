"""cuda.bindings, on which CuPy, Numba and cuda.core stand.

Its Cython interface offers each C function in a capsule, from which the modules that use it copy
the address when they are imported. So a capsule that is changed first leads them all elsewhere.
"""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import POINTER, c_char_p, c_int, c_void_p, py_object
from types import ModuleType
from typing import Any

from .native import MOCK

capsule_name = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
capsule_address = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
set_capsule_address = ctypes.PYFUNCTYPE(c_int, py_object, c_void_p)(
    ("PyCapsule_SetPointer", ctypes.pythonapi)
)

# CUDA 12's headers give these names to newer functions, and its library keeps the old ones too.
RENAMED_IN_12 = {
    "cudaGetDeviceProperties",
    "cudaSignalExternalSemaphoresAsync",
    "cudaStreamGetCaptureInfo",
    "cudaWaitExternalSemaphoresAsync",
}
# With these the PTX is kept already, or is made only later, when linking.
KEEPING_OPTIONS = {
    b"-dlto",
    b"--dlink-time-opt",
    b"-lineinfo",
    b"--generate-line-info",
    b"-G",
    b"--device-debug",
    b"-g",
}

Compile = ctypes.CFUNCTYPE(c_int, c_void_p, c_int, POINTER(c_char_p))
callbacks: list[Any] = []  # C code has their addresses


def use_mock_runtime(module: ModuleType) -> None:
    """The bindings hold NVIDIA's runtime, linked statically and stripped."""
    major = sys.modules["cuda.bindings"].__version__.split(".")[0]
    runtime = ctypes.CDLL(str(MOCK / f"libcudart.so.{major}"))
    per_thread = int(os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM") or 0)
    for name, capsule in module.__pyx_capi__.items():
        symbol = name + "_v2" if major == "12" and name in RENAMED_IN_12 else name
        for suffix in ("_ptds", "_ptsz", "") if per_thread else ("",):
            if name.startswith("cuda") and hasattr(runtime, symbol + suffix):
                set_capsule_address(capsule, runtime[symbol + suffix])
                break


def add_line_option(capsule: object) -> None:
    """A cubin keeps its PTX only along with line information. Asking for it twice is an error."""
    original = Compile(capsule_address(capsule, capsule_name(capsule)))

    def call(handle: int, count: int, options: Any) -> int:
        given = options[:count] if options else []
        if KEEPING_OPTIONS.isdisjoint(given) and len(given) == count:
            count, options = count + 1, (c_char_p * (count + 1))(*given, b"-lineinfo")
        return int(original(handle, count, options))

    callbacks.append(Compile(call))
    set_capsule_address(capsule, callbacks[-1])


def keep_compiled_ptx(module: ModuleType) -> None:
    add_line_option(module.__pyx_capi__["nvrtcCompileProgram"])


def keep_linked_ptx(module: ModuleType) -> None:
    add_line_option(module.__pyx_capi__["nvJitLinkCreate"])
