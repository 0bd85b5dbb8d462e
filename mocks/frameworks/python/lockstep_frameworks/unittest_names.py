"""Has findings name the unittest test in which they are made."""

from __future__ import annotations

import functools
import os
from types import ModuleType
from typing import Any

VARIABLE = "LOCKSTEP_TEST"


def name_tests(module: ModuleType) -> None:
    original = module.TestCase.run

    @functools.wraps(original)
    def run(self: Any, *args: Any, **more: Any) -> Any:
        if os.environ.get(VARIABLE):  # pytest, or a test that runs this one, has given a name
            return original(self, *args, **more)
        os.environ[VARIABLE] = self.id().replace("\0", " ")
        try:
            return original(self, *args, **more)
        finally:
            os.environ.pop(VARIABLE, None)

    module.TestCase.run = run


__unittest = True  # keeps this module out of a failure's traceback
