"""The timing and profile gates. Each runs the command of its name, and so has its rules and files.

A gate that does not pass raises: GateFailed for exit 1, ValueError for 2 and CannotJudge for 3.
With check=False the result is returned whatever it is. `out` is a folder for `lockstep report`.
"""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ._native import AnyPath, CannotJudge
from ._operations import Finding
from ._tree import command


class Check(NamedTuple):
    name: str
    status: str  # "pass", "fail" or "skip"
    message: str


class Result:
    """A result.json, which is `data`. It is true if it is a pass."""

    def __init__(self, data: dict[str, Any], output: str = "") -> None:
        self.data = data
        self.output = output  # what the command printed
        self.verdict: str = data["verdict"]
        self.metrics: dict[str, float] = data.get("metrics", {})
        self.checks = [
            Check(each["name"], each["status"], each.get("message", ""))
            for each in data.get("checks", [])
        ]
        self.findings = [
            Finding(each["kind"], each["message"]) for each in data.get("findings", [])
        ]

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        lines = [f"{self.data['command']}: {self.verdict}"]
        lines += [f"{each.name}: {each.message}" for each in self.checks if each.status == "fail"]
        lines += [f"{each.kind}: {each.message}" for each in self.findings]
        return "\n".join(filter(None, [*lines, self.data.get("error")]))


class GateFailed(AssertionError):
    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


def run(name: str, operands: Sequence[object], check: bool, **options: object) -> Result:
    __tracebackhide__ = True
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "result.json")
        words = [command(), *name.split(), f"--json={file}"]
        for key, value in options.items():
            if value is not None and value is not False:
                words.append(f"--{key.replace('_', '-')}{'' if value is True else f'={value}'}")
        words += ["--", *map(str, operands)]
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
        if not file.exists() or done.returncode < 0:
            raise CannotJudge(f"lockstep {name} ended with {done.returncode}: {done.stderr}")
        result = Result(json.loads(file.read_bytes()), done.stdout)
    if check and done.returncode:
        raise {1: GateFailed, 2: ValueError}.get(done.returncode, CannotJudge)(result)
    return result


def timing_check(
    csv: AnyPath,
    events: int | None = None,
    *,
    particle: str | None = None,
    require_photons: bool = False,
    strict: bool = False,
    schema: AnyPath | None = None,
    out: AnyPath | None = None,
    check: bool = True,
) -> Result:
    """Validates a per-event timing CSV and its manifest."""
    __tracebackhide__ = True
    rules = {"particle": particle, "require_photons": require_photons, "strict": strict}
    return run("timing check", [csv], check, events=events, schema=schema, out=out, **rules)


def timing_compare(
    base: AnyPath,
    new: AnyPath,
    *,
    threshold: float | None = None,
    metric: str | None = None,
    group: str | None = None,
    out: AnyPath | None = None,
    check: bool = True,
) -> Result:
    """Fails on a clear slowdown of more than `threshold` percent, by default 5."""
    __tracebackhide__ = True
    choice = {"threshold": threshold, "metric": metric, "group": group}
    return run("timing compare", [base, new], check, out=out, **choice)


def timing_trend(
    *nights: AnyPath,
    threshold: float | None = None,
    accepted: AnyPath | None = None,
    metric: str | None = None,
    group: str | None = None,
    out: AnyPath | None = None,
    check: bool = True,
) -> Result:
    """Finds steps and slow drift in a history, given as files or folders."""
    __tracebackhide__ = True
    choice = {"threshold": threshold, "metric": metric, "group": group}
    return run("timing trend", nights, check, accepted=accepted, out=out, **choice)


def profile_show(
    profile: AnyPath, *, merge: bool = False, out: AnyPath | None = None, check: bool = True
) -> Result:
    """Time and launches of each kernel in a profile."""
    __tracebackhide__ = True
    return run("profile show", [profile], check, merge=merge, out=out)


def profile_diff(
    base: AnyPath,
    later: AnyPath,
    steps: float,
    *,
    merge: bool = False,
    out: AnyPath | None = None,
    check: bool = True,
) -> Result:
    """The same for one step, from the profile of a run that took so many more `steps`."""
    __tracebackhide__ = True
    return run("profile diff", [base, later, steps], check, merge=merge, out=out)
