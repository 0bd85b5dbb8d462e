"""Adapts Python's CUDA packages to the mock, each at the moment that the program imports it."""

from __future__ import annotations

import sys
from importlib import import_module

TYPE_CHECKING = False  # every Python process pays for what is imported here
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

# For a package's module, what is called with it once it has run and before anybody uses it.
ADAPTERS = {
    "cuda.bindings.cyruntime": "bindings.use_mock_runtime",
    "cuda.bindings.cynvrtc": "bindings.keep_compiled_ptx",
    "cuda.bindings.cynvjitlink": "bindings.keep_linked_ptx",
    "cuda.bindings": "native.watch_frames",
    "cuda.pathfinder": "native.watch_frames",
    "cupy_backends": "cupy_kernels.choose_ptx",
    "cupy.cuda.compiler": "cupy_kernels.add_lines",
    "cupy.cuda.memory_hook": "cupy_pool.hold_to_bounds",
    "cupy.cuda.thrust": "cupy_sort.replace",
    "cupy.random._generator_api": "cupy_random.seed_on_host",
    "numba.cuda.cudadrv": "native.watch_frames",
    "numba.cuda.cudadrv.devicearray": "numba_arrays.clear_before_probe",
    "numba.cuda.codegen": "numba_kernels.load_ptx",
    "numba.cuda.dispatcher": "numba_kernels.add_lines",
    "pycuda": "native.watch_frames",
    "pycuda.compiler": "source_files.locate_for_pycuda",
    "unittest.case": "unittest_names.name_tests",
}


class Finder:
    """Lets the other finders find a module, and has its loader call the adapter."""

    def __init__(self) -> None:
        self.searching: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ADAPTERS or name in self.searching:
            return None
        self.searching.add(name)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
        finally:
            self.searching.remove(name)
        if spec and spec.loader:
            spec.loader = Loader(spec.loader)  # type: ignore[assignment]
        return spec


class Loader:
    def __init__(self, loader: object) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self.loader.exec_module(module)  # type: ignore[attr-defined]
        file, function = ADAPTERS[module.__name__].split(".")
        getattr(import_module(f"{__name__}.{file}"), function)(module)


def install() -> None:
    sys.meta_path.insert(0, Finder())
