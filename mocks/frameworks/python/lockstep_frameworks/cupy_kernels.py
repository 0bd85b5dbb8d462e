"""Has CuPy make its kernels as PTX, with the lines of their source."""

from __future__ import annotations

import functools
import os
import re
from types import ModuleType
from typing import Any

from .bindings import KEEPING_OPTIONS
from .native import watch_frames
from .source_files import located

# Statements of CuPy's own nonzero, partition and argpartition that take a warp to run as one.
IN_STEP = re.compile(
    r"smem\[\(lane_id \+ 1\) % \d+\] = y \+ base;|\bbitonic_sort_step< ?T ?>\(a, [^;{]*;"
)


def choose_ptx(module: ModuleType) -> None:
    watch_frames(module)
    os.environ["CUPY_COMPILE_WITH_PTX"] = "1"
    # The accelerators are compiled beforehand, with PTX for the newest GPUs only.
    os.environ["CUPY_ACCELERATORS"] = ""


def add_lines(module: ModuleType) -> None:
    """The options are a part of the key of CuPy's cache, so runs on a GPU are not affected."""
    original = getattr(module, "_compile_with_cache_cuda", None)
    if not original:
        return

    @functools.wraps(original)
    def compile_with_lines(source: str, options: tuple[str, ...], *args: Any, **more: Any) -> Any:
        if KEEPING_OPTIONS.isdisjoint(option.encode() for option in options):
            options = (*options, "-lineinfo")
        source = IN_STEP.sub(r"{ __syncwarp(); \g<0> __syncwarp(); }", source)
        return original(located(source), options, *args, **more)

    vars(module)["_compile_with_cache_cuda"] = compile_with_lines
