"""Lockstep's shared libraries in a Python process."""

from __future__ import annotations

import ctypes
from pathlib import Path
from types import ModuleType

FRAMEWORKS = Path(__file__).resolve().parents[2]
MOCK = FRAMEWORKS.parent / "mock"


def support() -> ctypes.CDLL:
    return ctypes.CDLL(str(FRAMEWORKS / "liblockstep_frameworks.so"))


def watch_frames(_: ModuleType) -> None:
    """Gives Python's frames to findings. It may be called any number of times."""
    support().lockstep_watch_python()
