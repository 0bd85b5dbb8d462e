"""Where Lockstep's own files are."""

import os


def prefix() -> str:
    """The folder with Lockstep's bin/, include/ and lib/: the package's, or $LOCKSTEP_PREFIX."""
    return os.environ.get("LOCKSTEP_PREFIX") or os.path.dirname(os.path.abspath(__file__))


def command() -> str:
    return os.path.join(prefix(), "bin", "lockstep")
