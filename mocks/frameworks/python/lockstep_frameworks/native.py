"""Lockstep's shared libraries in a Python process."""

from __future__ import annotations

import ctypes
from pathlib import Path
from types import ModuleType

FRAMEWORKS = Path(__file__).resolve().parents[2]
MOCK = FRAMEWORKS.parent / "mock"


def watch_frames(_: ModuleType) -> None:
    """Gives Python's frames to findings. It may be called any number of times."""
    ctypes.CDLL(str(FRAMEWORKS / "liblockstep_frameworks.so")).lockstep_watch_python()
