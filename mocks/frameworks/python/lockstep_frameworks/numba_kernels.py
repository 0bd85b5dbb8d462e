"""Has Numba load its kernels as PTX, with the lines of their Python source."""

from __future__ import annotations

import functools
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

GRID_SYNC = re.compile(r"\.extern \.func[^;]*\bcudaCG(GetIntrinsicHandle|Synchronize)\b[^;]*;")
ENTRY = re.compile(r"\.entry [^)]*\)")


def with_grid_sync(ptx: str) -> bytes:
    """Puts the definitions in place of the first declaration, and drops the other."""
    texts = [Path(__file__).with_name("grid_sync.ptx").read_text()]
    return GRID_SYNC.sub(lambda _: texts.pop() if texts else "", ptx).encode()


def or_without_lines(original: Any) -> Any:
    """Numba cannot describe every type, such as an empty tuple, to a debugger."""

    @functools.wraps(original)
    def compile(self: Any, *args: Any, **more: Any) -> Any:
        try:
            return original(self, *args, **more)
        except Exception as error:
            is_of_program = any(kind.__name__ == "NumbaError" for kind in type(error).__mro__)
            if is_of_program or not vars(self).pop("lines_are_added", False):
                raise
        self.targetoptions["lineinfo"] = False
        return original(self, *args, **more)

    return compile


def add_lines(module: ModuleType) -> None:
    dispatcher = module.CUDADispatcher
    original = dispatcher.__init__

    @functools.wraps(original)
    def start(self: Any, *args: Any, **more: Any) -> None:
        original(self, *args, **more)
        if not self.targetoptions.get("debug") and not self.targetoptions.get("lineinfo"):
            self.targetoptions["lineinfo"] = self.lines_are_added = True

    dispatcher.__init__ = start
    dispatcher.compile = or_without_lines(dispatcher.compile)
    dispatcher.compile_device = or_without_lines(dispatcher.compile_device)


def link_without_lines(library: Any) -> None:
    """Numba's IR with lines cannot be linked with NVRTC's. LLVM drops those that have no version."""
    original = library.get_ltoir

    @functools.wraps(original)
    def get_ltoir(self: Any, *args: Any, **more: Any) -> Any:
        kept = self.llvm_strs
        self._llvm_strs = [ir.replace('!"Debug Info Version"', '!"Unused"') for ir in kept]
        try:
            return original(self, *args, **more)
        finally:
            self._llvm_strs = kept

    library.get_ltoir = get_ltoir


def load_ptx(module: ModuleType) -> None:
    """The copy of the PTX in a cubin has lost the source lines, so a kernel that needs no linking
    is not made into one. Numba's older CUDA target gives PTX to the driver anyway."""
    object_code = getattr(sys.modules.get("numba.cuda.cudadrv.driver"), "ObjectCode", None)
    library = module.CUDACodeLibrary
    if hasattr(library, "get_ltoir"):
        link_without_lines(library)
    if not object_code:
        return
    original = library.get_cufunc

    @functools.wraps(original)
    def get_cufunc(self: Any) -> Any:
        if self._cufunc_cache or self._linking_files:
            return original(self)
        texts = self.get_asm_strs() if hasattr(self, "get_asm_strs") else [self.get_asm_str()]
        if len(texts) != 1:
            return original(self)
        ptx, registers = texts[0], getattr(self, "_max_registers", None)
        if registers:  # which the linker would have been told
            ptx = ENTRY.sub(rf"\g<0>\n.maxnreg {registers}", ptx)
        # For this call alone: others who ask for a cubin, such as the cache, get a real one.
        self.get_cubin = lambda: object_code.from_ptx(with_grid_sync(ptx))
        try:
            return original(self)
        finally:
            del self.get_cubin

    library.get_cufunc = get_cufunc
