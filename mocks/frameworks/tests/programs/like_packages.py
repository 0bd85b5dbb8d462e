"""Makes small packages with the names and the habits of cuda.bindings, CuPy and Numba, and uses them.

usage: like_packages.py POOL_LIBRARY CASE
"""

import ctypes
import os
import shutil
import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

CAPSULES = """
from ctypes import *
Compile = CFUNCTYPE(c_int, c_void_p, c_int, POINTER(c_char_p))
new = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", pythonapi))
address = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))
refuse = CFUNCTYPE(c_int)(lambda: 35)
seen = []
record = Compile(lambda _, count, options: seen.append(options[:count]) or 7)
"""
SOURCES = {
    "cuda/bindings/__init__.py": '__version__ = "13.0.0"' + CAPSULES,
    "cuda/bindings/cyruntime.py": """
from . import *
__pyx_capi__ = {name: new(refuse, None, None) for name in ("cudaMalloc", "cudaMemset", "other")}
""",
    "cuda/bindings/cynvrtc.py": """
from . import *
__pyx_capi__ = {"nvrtcCompileProgram": new(record, None, None)}
""",
    "cuda/bindings/cynvjitlink.py": """
from . import *
__pyx_capi__ = {"nvJitLinkCreate": new(record, None, None)}
""",
    "cupy_backends/__init__.py": "",
    "cupy/cuda/compiler.py": "def _compile_with_cache_cuda(*given): return given",
    "cupy/cuda/thrust.py": "sort = argsort = lexsort = None",
    "cupy/random/_generator_api.py": "def init_curand(*given): seen.append(given)\nseen = []",
    "cupy/cuda/memory_hook.py": """
import threading
local = threading.local()
class MemoryHook:
    def __enter__(self): local.hook = self
""",
    "numba/cuda/cudadrv/driver.py": """
class ObjectCode:
    from_ptx = staticmethod(lambda text: text)
def safe_cuda_api_call(function, *args): return function(*args)
def memalloc(*args): return safe_cuda_api_call(*args)
""",
    "numba/cuda/cudadrv/devicearray.py": """
class _driver:
    def device_memset(array, value, size, stream): array.cleared = size
class DeviceNDArrayBase:
    size, alloc_size, stream, cleared = 10, 8, 0, 0
    def copy_to_device(self, host): return self.cleared
""",
    "numba/cuda/dispatcher.py": """
class CUDADispatcher:
    def __init__(self, function, targetoptions): self.targetoptions = targetoptions
    def compile(self, size): return 8 // size if self.targetoptions["lineinfo"] else "no lines"
    compile_device = compile
""",
    "numba/cuda/codegen.py": """
from .cudadrv import driver
class CUDACodeLibrary:
    _cufunc_cache, _linking_files = {}, ()
    def get_asm_strs(self): return ["ptx"]
    def get_cubin(self): return b"cubin"
    def get_cufunc(self): return self.get_cubin()
""",
}
STORE = b"""
.version 7.0
.target sm_75
.address_size 64
.entry store(.param .u64 to) { .reg .b64 a; ld.param.u64 a, [to]; st.global.u8 [a], 1; ret; }
"""
ROOT = Path("site-packages").resolve()


def from_capsule(module: str, name: str, signature: Any) -> Any:
    capsule = import_module(f"cuda.bindings.{module}").__pyx_capi__[name]
    return signature(import_module("cuda.bindings").address(capsule, None))


def runtime(name: str, *types: Any) -> Any:
    return from_capsule("cyruntime", name, ctypes.CFUNCTYPE(ctypes.c_int, *types))


def malloc(through: Any = None) -> ctypes.c_void_p:
    memory = ctypes.c_void_p()
    call = runtime("cudaMalloc", ctypes.c_void_p, ctypes.c_size_t)
    arguments = ctypes.byref(memory), 64
    assert (through(call, *arguments) if through else call(*arguments)) == 0
    return memory


def pools() -> None:
    malloc(import_module("numba.cuda.cudadrv.driver").memalloc)
    leak_in(str(ROOT / "cupy/cuda/memory.so"))


def leak_in(library: str) -> None:
    shutil.copy(sys.argv[1], library)
    take = ctypes.CDLL(library).pool_take
    take.restype = ctypes.c_void_p
    assert take(ctypes.c_size_t(64))


def open_mpi() -> None:
    leak_in("./mca_accelerator_cuda.so")
    assert ctypes.CDLL("./mca_accelerator_cuda.so").pool_unpin()


def own_library() -> None:
    leak_in("./libsolver.so")
    assert ctypes.CDLL("./libsolver.so").pool_unpin()


def own_leak() -> None:
    malloc()


def wrapped_leak() -> None:
    malloc(import_module("numba.cuda.cudadrv.driver").safe_cuda_api_call)


def overrun() -> None:
    driver = import_module("numba.cuda.cudadrv.driver")
    memset = runtime("cudaMemset", ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t)
    driver.safe_cuda_api_call(memset, malloc(driver.memalloc), 0, 65)


def store_in_pool(offset: int, freed: bool = False, replaced: bool = False) -> None:
    """Another thread cuts an array of 40 bytes from 64 of the pool, and a kernel stores a byte."""
    hooks = import_module("cupy.cuda.memory_hook")
    start = malloc(import_module("numba.cuda.cudadrv.driver").memalloc).value or 0
    chunk = {"device_id": 0, "mem_size": 64, "mem_ptr": start, "pmem_id": 1}
    other = threading.Thread(target=lambda: hooks.local.hook.malloc_postprocess(size=40, **chunk))
    other.start()
    other.join()
    if freed:
        hooks.local.hook.free_preprocess(**chunk)
    if replaced:
        hooks.local.hook.malloc_postprocess(size=64, **chunk)
    cuda = ctypes.CDLL("libcuda.so.1")
    module, kernel, to = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(start + offset)
    assert cuda.cuModuleLoadData(ctypes.byref(module), STORE) == 0
    assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"store") == 0
    arguments = ctypes.pointer(ctypes.pointer(to))
    assert cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None) == 0
    assert cuda.cuCtxSynchronize() == 0


def within_array() -> None:
    store_in_pool(39)
    store_in_pool(40, freed=True)
    store_in_pool(40, replaced=True)


def past_array() -> None:
    store_in_pool(40)


def threads() -> None:
    """One thread calls CUDA with Python's lock held, and the other without."""
    memory = malloc(import_module("numba.cuda.cudadrv.driver").memalloc)

    def work(kind: Any) -> None:
        signature = kind(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t)
        memset = from_capsule("cyruntime", "cudaMemset", signature)
        for _ in range(2000):
            assert memset(memory, 0, 64) == 0

    other = threading.Thread(target=work, args=(ctypes.CFUNCTYPE,))
    other.start()
    work(ctypes.PYFUNCTYPE)
    other.join()


def compilers() -> None:
    pools()
    assert runtime("other")() == 35
    bindings = import_module("cuda.bindings")
    for module, name in ("cynvrtc", "nvrtcCompileProgram"), ("cynvjitlink", "nvJitLinkCreate"):
        for given, added in ([], [b"-lineinfo"]), ([b"-O3"], [b"-lineinfo"]), ([b"-lineinfo"], []):
            options = (ctypes.c_char_p * len(given))(*given)
            assert from_capsule(module, name, bindings.Compile)(None, len(given), options) == 7
            assert bindings.seen.pop() == given + added

    import_module("cupy_backends")
    assert os.environ["CUPY_COMPILE_WITH_PTX"] == "1" and os.environ["CUPY_ACCELERATORS"] == ""
    compile_cupy = import_module("cupy.cuda.compiler")._compile_with_cache_cuda
    assert compile_cupy("", ("-O3",)) == ("", ("-O3", "-lineinfo"))
    assert compile_cupy("smem[(lane_id + 1) % 32] = y + base;", ())[0].count("__syncwarp") == 2
    assert compile_cupy("smem[(lane_id + 1) % 32] = y;", ())[0].count("__syncwarp") == 0
    assert callable(import_module("cupy.cuda.thrust").argsort)
    generators = import_module("cupy.random._generator_api")
    generators.init_curand(1, 0, 7, 256)  # only the default one is seeded on the host
    assert generators.seen == [(1, 0, 7, 256)]
    lanes = (ctypes.c_uint32 * 12)()
    import_module("lockstep_frameworks.native").support().lockstep_seed_xorwow(
        lanes, ctypes.c_size_t(2), ctypes.c_uint64(0)
    )
    assert (lanes[0], lanes[6]) == (1478573778, 3408372647)  # as curand_init gives them

    dispatcher = import_module("numba.cuda.dispatcher").CUDADispatcher
    assert dispatcher(None, {}).targetoptions == {"lineinfo": True}
    assert dispatcher(None, {}).compile(8) == 1 and dispatcher(None, {}).compile(0) == "no lines"
    assert dispatcher(None, {"debug": True}).targetoptions == {"debug": True}
    array = import_module("numba.cuda.cudadrv.devicearray").DeviceNDArrayBase()
    for array.strides, cleared in ((0, 8), 0), ((0,), 8):
        assert array.copy_to_device(None) == cleared
    library = import_module("numba.cuda.codegen").CUDACodeLibrary()
    assert library.get_cufunc() == b"ptx" and library.get_cubin() == b"cubin"
    library.get_asm_strs = lambda: [".extern .func (.param .b32 r) cudaCGSynchronize (...) ; end"]
    assert b".extern" not in library.get_cufunc() and b"%envreg1" in library.get_cufunc()
    library.get_asm_strs, library._max_registers = lambda: [".entry k(.param .u64 p) {}"], 40
    assert library.get_cufunc() == b".entry k(.param .u64 p)\n.maxnreg 40 {}"
    library._linking_files = ["helpers.cu"]
    assert library.get_cufunc() == b"cubin"


if __name__ == "__main__":
    for file, source in SOURCES.items():
        (ROOT / file).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / file).write_text(source)
    (ROOT / "numba/cuda/cudadrv/__init__.py").touch()
    sys.path.insert(0, str(ROOT))
    globals()[sys.argv[2]]()
