"""Python imports this at start-up, since `lockstep mock` puts its folder first on PYTHONPATH."""

import os
import sys
from importlib.machinery import PathFinder

import lockstep_frameworks


def run_hidden_module() -> None:
    """Imports the sitecustomize that Python would have found without this one."""
    here = os.path.dirname(os.path.realpath(__file__))
    elsewhere = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = PathFinder.find_spec(__name__, elsewhere)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


lockstep_frameworks.install()
run_hidden_module()
