"""`pytest --lockstep` starts pytest again under `lockstep mock`, since the mock must be there from
the start of a process, and only a parent can judge its end."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ._junit import amend, problems_in
from ._native import UNAVAILABLE, Error, call, encode, library
from ._tree import command

# Names the file to which the pytest on the mock writes its own exit code.
STATUS_VARIABLE = "LOCKSTEP_PYTEST_STATUS"
CANNOT_JUDGE = 3


def pytest_command(config: pytest.Config) -> list[str]:
    given = config.invocation_params
    if given.plugins:
        raise pytest.UsageError(
            "--lockstep cannot pass the plugins of pytest.main() to a new process; "
            "start this program with: lockstep mock -- python ..."
        )
    if Path(sys.argv[0]).name in ("pytest", "py.test"):  # unlike -m, it leaves sys.path alone
        return [sys.executable, sys.argv[0], *given.args]
    return [sys.executable, "-m", "pytest", *given.args]


def wait_for(words: list[str], environment: dict[str, str], folder: Path) -> int:
    child = subprocess.Popen(words, env=environment, cwd=folder)
    with contextlib.ExitStack() as handlers:
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with contextlib.suppress(ValueError):  # in another thread than the main one
                old = signal.signal(ending, lambda number, _: child.send_signal(number))
                handlers.callback(signal.signal, ending, old)
        child.wait()
    return child.returncode if child.returncode >= 0 else int(pytest.ExitCode.INTERRUPTED)


def given_options(config: pytest.Config) -> list[str]:
    texts = config.known_args_namespace.lockstep_options
    try:
        return [*config.getini("lockstep_options"), *(w for t in texts for w in shlex.split(t))]
    except ValueError as error:
        raise pytest.UsageError(f"the options for lockstep mock: {error}") from None


def correct_summary(verdict: Path, code: int) -> None:
    """pytest's last line has said that all is well."""
    outcome = "FAILED" if code == pytest.ExitCode.TESTS_FAILED else "ERROR"
    for name, problem in problems_in(verdict).items():
        print(f"{outcome} {name} - {problem.get('message', '').partition(';')[0]}")
    words = "failed" if outcome == "FAILED" else "cannot be judged"
    width = shutil.get_terminal_size().columns
    print(f" lockstep: the run {words}, despite pytest's summary ".center(width, "="))


def withdraw_verdict(out: Path | None, reason: str) -> None:
    """The mock has seen a clean exit, and stored a pass."""
    print(f"lockstep: {reason}", file=sys.stderr)
    if out:
        result = library().lk_result_create(b"mock")
        library().lk_result_error(result, Error(UNAVAILABLE, encode(reason)))
        call("lk_result_write_folder", result, os.fsencode(out))
        library().lk_result_destroy(result)


def run_on_mock(config: pytest.Config) -> int:
    options, folder = config.known_args_namespace, config.invocation_params.dir
    junit = getattr(options, "xmlpath", None)
    junit = junit and folder / os.path.expanduser(os.path.expandvars(junit))
    if junit and junit.is_file():
        junit.unlink()  # an older pass must not outlive a crash
    with tempfile.TemporaryDirectory(prefix="lockstep-pytest-") as scratch:
        verdict, status = Path(scratch, "junit.xml"), Path(scratch, "status")
        words = [command(), "mock", f"--junit={verdict}"]
        words += [f"--out={options.lockstep_out}"] if options.lockstep_out else []
        words += given_options(config)
        environment = {**os.environ, STATUS_VARIABLE: str(status)}
        if sys.stdout.isatty() and "NO_COLOR" not in environment:
            environment.setdefault("PY_COLORS", "1")
        code = wait_for([*words, "--", *pytest_command(config)], environment, folder)
        if code == 0 and not status.exists():
            out = options.lockstep_out and folder / options.lockstep_out
            withdraw_verdict(out, "a test has ended pytest's process before its time")
            return CANNOT_JUDGE
        own = int(status.read_text()) if status.exists() else code
        if options.collectonly or options.showfixtures or options.setupplan:
            return own
        if junit and verdict.exists() and (junit.is_file() or not junit.exists()):
            amend(junit, verdict, options.junitprefix)
        if code and not own and verdict.exists():
            correct_summary(verdict, code)
    return own if own > pytest.ExitCode.TESTS_FAILED else code
