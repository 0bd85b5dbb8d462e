"""Before Numba uploads a broadcast scalar, it downloads the target's one element to learn its type.

Nothing has written that element yet, so it is cleared first.
"""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any


def clear_before_probe(module: ModuleType) -> None:
    original = module.DeviceNDArrayBase.copy_to_device

    @functools.wraps(original)
    def copy_to_device(self: Any, *args: Any, **more: Any) -> Any:
        if self.size and self.strides and not any(self.strides):
            module._driver.device_memset(self, 0, self.alloc_size, stream=self.stream)
        return original(self, *args, **more)

    module.DeviceNDArrayBase.copy_to_device = copy_to_device
