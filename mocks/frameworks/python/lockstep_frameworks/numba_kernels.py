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


def add_lines(module: ModuleType) -> None:
    original = module.CUDADispatcher.__init__

    @functools.wraps(original)
    def start(self: Any, *args: Any, **more: Any) -> None:
        original(self, *args, **more)
        if not self.targetoptions.get("debug"):
            self.targetoptions["lineinfo"] = True

    module.CUDADispatcher.__init__ = start


def let_lines_link(library: Any) -> None:
    """With lines, Numba's IR has a flag that may not be linked with NVRTC's form of it."""
    original = library.get_ltoir

    @functools.wraps(original)
    def get_ltoir(self: Any, *args: Any, **more: Any) -> Any:
        flag = ', !"Debug Info Version"'
        self._llvm_strs = [ir.replace("i32 2" + flag, "i32 1" + flag) for ir in self.llvm_strs]
        return original(self, *args, **more)

    library.get_ltoir = get_ltoir


def load_ptx(module: ModuleType) -> None:
    """The copy of the PTX in a cubin has lost the source lines, so a kernel that needs no linking
    is not made into one. Numba's older CUDA target gives PTX to the driver anyway."""
    object_code = getattr(sys.modules.get("numba.cuda.cudadrv.driver"), "ObjectCode", None)
    library = module.CUDACodeLibrary
    if hasattr(library, "get_ltoir"):
        let_lines_link(library)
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
