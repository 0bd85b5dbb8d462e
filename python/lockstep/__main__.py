"""The `lockstep` command. `lockstep --prefix` prints where its CMake package and headers are."""

import os
import signal
import sys

from ._tree import command, prefix


def main() -> None:
    if sys.argv[1:] == ["--prefix"]:
        print(prefix())
        return
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command(), [command(), *sys.argv[1:]])


if __name__ == "__main__":
    main()
