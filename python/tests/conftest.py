from __future__ import annotations

import os
import subprocess
from pathlib import Path

import lockstep
import pytest


@pytest.fixture(scope="session")
def cxx_build(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A user's CTest project, built against the installed package."""
    build = tmp_path_factory.mktemp("cxx")
    source = Path(__file__).parents[2] / "gates/assert/tests/cxx"
    environment = {**os.environ, "CMAKE_PREFIX_PATH": lockstep.prefix()}
    subprocess.run(["cmake", "-GNinja", "-S", source, "-B", build], env=environment, check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    return build
