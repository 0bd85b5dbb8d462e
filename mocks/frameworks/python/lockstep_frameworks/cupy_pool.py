"""Holds kernels to the bytes that an array asked for, which CuPy's pools round up to 512."""

from __future__ import annotations

import ctypes
import threading
from types import ModuleType
from typing import Any

from .native import MOCK


def hold_to_bounds(module: ModuleType) -> None:
    driver = ctypes.CDLL(str(MOCK / "libcuda.so.1"))
    wide = ctypes.c_uint64

    class Bounds(module.MemoryHook):  # type: ignore[name-defined, misc]
        name = "lockstep"

        def malloc_postprocess(self, size: int, mem_size: int, mem_ptr: int, **_: Any) -> None:
            # A full chunk too, to end the bounds of what a thread freed as it ended, unseen.
            if mem_ptr:
                driver.lockstep_mock_begin_pool(wide(mem_ptr), wide(mem_size), False)
                driver.lockstep_mock_begin_block(wide(mem_ptr), wide(size), None)

        def free_preprocess(self, mem_ptr: int, **_: Any) -> None:
            driver.lockstep_mock_end_pool(wide(mem_ptr))

    # A hook serves one thread, and bounds that no hook ends would bind the next array there.
    thread: Any = threading.Thread
    original = thread._bootstrap_inner

    def run_with_hook(self: threading.Thread) -> None:
        Bounds().__enter__()
        original(self)

    thread._bootstrap_inner = run_with_hook
    Bounds().__enter__()
