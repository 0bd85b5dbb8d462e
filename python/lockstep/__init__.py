"""Assertions, recordings and timings for tests of CUDA solvers. See docs/python.md.

Everything here calls Lockstep's C library or its command, where the rules are.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *
else:
    # On first use, since the `lockstep` command starts here too and needs none of it.
    def __getattr__(name):
        from importlib import import_module

        api = import_module("._api", __name__)
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(api, name))

    def __dir__():
        return __getattr__("__all__")
