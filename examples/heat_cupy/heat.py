"""A small CuPy solver, which knows nothing of Lockstep."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np

BLOCK = 64
SOURCE = Path(__file__).with_name("heat.cu").read_text()
# Without fused multiply-adds the kernels round as NumPy does.
KERNELS = cp.RawModule(code=SOURCE, options=("--fmad=false",))


def weights_of(rate: float) -> Any:
    return np.array([rate, 1 - 2 * rate, rate])


class Rod:
    def __init__(self, temperatures: Any, rate: float) -> None:
        if not 0 <= rate <= 0.5:
            raise ValueError(f"a rate of {rate} is unstable")
        self.cells = np.int32(len(temperatures))
        self.stream = cp.cuda.Stream(non_blocking=True)
        with self.stream:
            cp.ndarray(3, np.float64, KERNELS.get_global("weights")).set(weights_of(rate))
            self.now = cp.empty(self.cells + 2)
            self.next = cp.empty(self.cells + 2)
            self.now[1:-1].set(temperatures)

    def advance(self, steps: int) -> None:
        blocks = (int(self.cells) + BLOCK - 1) // BLOCK
        fill_ghosts, diffuse = map(KERNELS.get_function, ("fill_ghosts", "diffuse"))
        with self.stream:
            for _ in range(steps):
                fill_ghosts((1,), (1,), (self.now, self.cells))
                diffuse((blocks,), (BLOCK,), (self.now, self.next, self.cells))
                self.now, self.next = self.next, self.now

    def temperatures(self) -> Any:
        return self.now[1:-1].get(self.stream)
