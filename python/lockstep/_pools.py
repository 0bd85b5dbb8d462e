"""Has each array of a package be one allocation and one free that the mock can see."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

MOST_WAITING_BYTES = 256 << 20
OUT_OF_MEMORY = 2


class Allocator:
    """In place of CuPy's pool. cudaFree waits for all streams, which the pool does not, and would
    hide races. So memory waits to be freed until somebody looks at the recording."""

    def __init__(self) -> None:
        self.users = 0
        self.waiting: list[Any] = []
        self.waiting_bytes = 0

    def __call__(self, size: int) -> Any:
        cuda = sys.modules["cupy"].cuda
        try:
            memory = cuda.Memory(size)
        except cuda.runtime.CUDARuntimeError as error:
            if error.status != OUT_OF_MEMORY:
                raise
            raise cuda.memory.OutOfMemoryError(size, 0) from None
        if size:
            memory = cuda.UnownedMemory(memory.ptr, size, Lease(self, memory), memory.device_id)
        return cuda.MemoryPointer(memory, 0)

    def take_back(self, memory: Any) -> None:
        self.waiting.append(memory)
        self.waiting_bytes += memory.size
        if not self.users or self.waiting_bytes > MOST_WAITING_BYTES:
            self.free()

    def free(self) -> None:
        self.waiting.reverse()  # a list drops its last item first
        self.waiting_bytes = 0
        self.waiting.clear()


class Lease:
    def __init__(self, allocator: Allocator, memory: Any) -> None:
        self.allocator, self.memory = allocator, memory

    def __del__(self) -> None:
        self.allocator.take_back(self.memory)


ALLOCATOR = Allocator()


def free_dropped() -> None:
    """Frees the memory of the arrays that the program has let go of."""
    ALLOCATOR.free()
    numba = getattr(sys.modules.get("numba.cuda.cudadrv.driver"), "driver", None)
    for device in numba.devices.values() if numba else ():
        context = device.primary_context
        for owner in (context, context.memory_manager) if context else ():
            if hasattr(owner, "deallocations"):
                owner.deallocations.clear()


@contextlib.contextmanager
def unpooled() -> Iterator[None]:
    """An allocator of the program's own choice stays."""
    cupy = sys.modules.get("cupy")
    with contextlib.ExitStack() as stack:
        if cupy and cupy.cuda.get_allocator() == cupy.get_default_memory_pool().malloc:
            stack.enter_context(cupy.cuda.using_allocator(ALLOCATOR))
        ALLOCATOR.users += 1
        try:
            yield
        finally:
            ALLOCATOR.users -= 1
            free_dropped()
