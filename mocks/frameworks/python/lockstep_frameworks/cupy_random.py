"""Seeds the states of CuPy's default random generator on the host.

There is one for each thread that the device can hold, which would take CuPy's kernel a minute.
"""

from __future__ import annotations

import ctypes
import sys
from types import ModuleType

from .cupy_sort import rows_at
from .native import support

XORWOW = 0
STATE_WORDS = 12  # a counter, five words of shift register, and room for spare normal deviates


def seed_on_host(module: ModuleType) -> None:
    original = module.init_curand

    def init_curand(generator: int, address: int, seed: int, count: int) -> None:
        if generator != XORWOW or count <= 0:
            original(generator, address, seed, count)
            return
        numpy = sys.modules["numpy"]
        lanes, states = numpy.empty((count, 6), "u4"), numpy.zeros((count, STATE_WORDS), "u4")
        support().lockstep_seed_xorwow(lanes.ctypes, ctypes.c_size_t(count), ctypes.c_uint64(seed))
        states[:, 0], states[:, 1:6] = lanes[:, 5], lanes[:, :5]
        rows_at(address, "u4", states.shape).set(states)

    vars(module).update(init_curand=init_curand)
