"""Tests that all pass, some of them with findings. They call the driver directly."""

import ctypes
import unittest

import lockstep

CUDA = ctypes.CDLL("libcuda.so.1")


def allocate() -> ctypes.c_uint64:
    address = ctypes.c_uint64()
    if CUDA.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(64)):
        raise MemoryError
    return address


def free_twice() -> None:
    address = allocate()
    CUDA.cuMemFree_v2(address)
    CUDA.cuMemFree_v2(address)


class Planted(unittest.TestCase):
    def test_frees_twice(self) -> None:
        free_twice()

    def test_frees_twice_too(self) -> None:
        free_twice()

    def test_leaks(self) -> None:
        allocate()

    def test_expects_its_finding(self) -> None:
        with lockstep.record() as recording:
            free_twice()
        lockstep.assert_finding(recording, "double-free")

    def test_sweeps(self) -> None:
        self.assertEqual(lockstep.assert_sweep(lambda: CUDA.cuMemFree_v2(allocate())).runs, 4)
        with self.assertRaisesRegex(AssertionError, "when cuMemAlloc:2 fails: leak"):
            lockstep.assert_sweep(lambda: list(map(CUDA.cuMemFree_v2, [allocate(), allocate()])))


if __name__ == "__main__":
    context = ctypes.c_void_p()
    CUDA.cuInit(0)
    CUDA.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    CUDA.cuCtxSetCurrent(context)
    free_twice()
    unittest.main()
