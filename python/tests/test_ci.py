"""Runs the commands of the GitHub Action and of the GitLab template, as their runners would."""

from __future__ import annotations

import os
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml  # type: ignore[import-untyped]

pytestmark = pytest.mark.xdist_group("cxx")
ROOT = Path(__file__).parents[2]
PLANTED = shlex.quote(str(ROOT / "python/tests/planted/by_pytest.py"))


def shell(script: str, folder: Path, **variables: str) -> int:
    words = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.call(words, cwd=folder, env={**os.environ, **variables})


def run_action(folder: Path, runner: str, arguments: str) -> tuple[int, str]:
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    (gate,) = (step for step in steps if step.get("id") == "gate")
    variables = dict.fromkeys(gate["env"], "")
    variables.update({runner.upper(): arguments, "RESULTS": "my results"})
    code = shell(gate["run"], folder, GITHUB_STEP_SUMMARY="summary", **variables)
    return code, (folder / "summary").read_text()


def run_gitlab(folder: Path, runner: str, arguments: str) -> tuple[int, str]:
    jobs = yaml.safe_load((ROOT / "examples/ci/gitlab.yml").read_text())
    variables = {**jobs[".lockstep"]["variables"], "LOCKSTEP_ARGS": arguments}
    code = shell("\n".join(jobs[f".lockstep-{runner}"]["script"]), folder, **variables)
    shell("\n".join(jobs[".lockstep"]["after_script"]), folder)
    assert list(folder.glob(jobs[".lockstep"]["artifacts"]["reports"]["junit"]))
    return code, (folder / "lockstep-report/summary.md").read_text()


@pytest.mark.parametrize("service", ["action", "gitlab"])
@pytest.mark.parametrize("racy", [False, True])
@pytest.mark.parametrize("runner", ["pytest", "ctest"])
def test_a_race_fails_the_job(
    cxx_build: Path, tmp_path: Path, service: str, runner: str, racy: bool
) -> None:
    if runner == "pytest":
        arguments = (
            f"-pno:cacheprovider {PLANTED}::{'test_failure_race' if racy else 'test_passed'}"
        )
    else:
        arguments = f"--test-dir {shlex.quote(str(cxx_build))} -R {'racy' if racy else 'sound'}"
    code, summary = {"action": run_action, "gitlab": run_gitlab}[service](
        tmp_path, runner, arguments
    )
    assert code == racy
    assert ("shared-race" in summary) == racy
