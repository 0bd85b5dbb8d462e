"""Runs `pytest --lockstep` on planted/by_pytest.py, as a user would. Not itself for the mock."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

PLANTED = Path(__file__).with_name("planted") / "by_pytest.py"
TOOLS = Path(sys.executable).parent


def run(folder: Path, *words: str, **variables: str) -> tuple[int, dict[str, tuple[str, str]]]:
    """The exit code, and from the JUnit file each test's outcome and what is said of it."""
    given = [str(TOOLS / "pytest"), "-pno:cacheprovider", "--junitxml=junit.xml", *words]
    code = subprocess.call(given, cwd=folder, env={**os.environ, **variables})
    outcomes = {}
    for case in ElementTree.parse(folder / "junit.xml").iter("testcase"):
        outcome = case[0].tag if len(case) else "passed"
        outcomes[case.attrib["name"]] = outcome, "".join(case.itertext())
    return code, outcomes


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_each_finding_fails_its_own_test(tmp_path: Path, workers: str) -> None:
    code, outcomes = run(tmp_path, "--lockstep", "--lockstep-out=out", workers, str(PLANTED))
    assert code == 1
    assert len(outcomes) == 21
    for name, (outcome, said) in outcomes.items():
        assert outcome == name.split("_")[1], name
        if "_race" in name:
            assert "shared-race: kernel reverse" in said
            assert "by_pytest.py:18" in said
            assert "in race at by_pytest.py:25" in said
    assert "its own complaint" in outcomes["test_failure_race_beside_an_assertion"][1]
    assert "in test_failure_leak at by_pytest.py" in outcomes["test_failure_leak"][1]
    assert "by_pytest.py:20" in outcomes["test_failure_of_two_streams"][1]

    result = json.loads((tmp_path / "out" / "result.json").read_text())
    named = {
        each["source"].split("::", 1)[1].removeprefix("Cases::") for each in result["findings"]
    }
    failed = {name for name, (outcome, _) in outcomes.items() if outcome in ("failure", "error")}
    assert named == failed - {"test_error_in_a_marker"}
    report = [str(TOOLS / "lockstep"), "report", "out", "--out", "report"]
    assert subprocess.call(report, cwd=tmp_path) == 1
    assert "test_failure_leak" in (tmp_path / "report" / "report.html").read_text()


def test_accepted_findings_pass_the_run(tmp_path: Path) -> None:
    code, outcomes = run(tmp_path, "--lockstep", "-k", "_passed or _skipped", str(PLANTED))
    assert (code, len(outcomes)) == (0, 6)


def test_a_finding_outside_any_test_is_not_lost(tmp_path: Path) -> None:
    code, outcomes = run(
        tmp_path, "--lockstep", "-n1", f"{PLANTED}::test_passed", RACE_ON_IMPORT="1"
    )
    assert (code, outcomes["test_passed"][0], outcomes["findings"][0]) == (1, "passed", "failure")


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_what_cannot_be_judged_is_no_pass(tmp_path: Path, workers: str) -> None:
    words = ["--lockstep", "--lockstep-options=--budget 1000", "-o", "python_functions=unjudged"]
    code, outcomes = run(tmp_path, *words, workers, f"{PLANTED}::unjudged")
    assert (code, outcomes["unjudged"][0]) == (3, "failure")
    assert "raise --budget" in outcomes["unjudged"][1]


def test_a_run_that_never_calls_cuda_is_no_pass(tmp_path: Path) -> None:
    (tmp_path / "test_idle.py").write_text("def test_idle(): pass")
    code, outcomes = run(tmp_path, "--lockstep")
    assert (code, sorted(each[0] for each in outcomes.values())) == (3, ["error", "passed"])
    assert run(tmp_path, "--lockstep", "-k", "none")[0] == pytest.ExitCode.NO_TESTS_COLLECTED


def test_a_crash_replaces_an_older_pass(tmp_path: Path) -> None:
    (tmp_path / "junit.xml").write_text("<testsuite><testcase name='old'/></testsuite>")
    (tmp_path / "conftest.py").write_text("import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)")
    (tmp_path / "test_crash.py").write_text("import os\ndef test_crash(): os.kill(os.getpid(), 9)")
    code, outcomes = run(tmp_path, "--lockstep")
    assert (code, outcomes["program"][0]) == (1, "failure")
    assert "old" not in outcomes


# A solver in C, for which no package is imported.
PLAIN = """import ctypes, os, pytest
cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
def leak(): cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(8))
"""


def test_a_marker_is_for_its_own_test_and_fixtures(tmp_path: Path) -> None:
    source = """
allow = pytest.mark.lockstep_allow("leak")
@pytest.fixture(scope="module")
def leaks_at_the_end():
    yield
    leak()
def test_first(leaks_at_the_end): pass
@pytest.mark.parametrize("name", ["x" * 500, pytest.param("x" * 501, marks=allow)], ids=str)
def test_long(name): leak()
"""
    (tmp_path / "test_plain.py").write_text(PLAIN + source)
    code, outcomes = run(tmp_path, "--lockstep")
    failed = {name[:25]: said for name, (outcome, said) in outcomes.items() if outcome == "failure"}
    assert (code, sorted(failed)) == (1, ["test_plain.py (fixture le", "test_plain.py::test_long["])
    assert "in leaks_at_the_end at test_plain.py:12" in failed["test_plain.py (fixture le"]


def test_the_last_line_tells_of_a_leak(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    (tmp_path / "test_plain.py").write_text(PLAIN + "def test_leak(): leak()")
    assert run(tmp_path, "--lockstep")[0] == 1
    *_, named, last = capfd.readouterr().out.splitlines()
    assert named.startswith("FAILED test_plain.py::test_leak - leak: buffer 1")
    assert "the run failed" in last


def test_a_session_that_is_cut_short_is_no_pass(tmp_path: Path) -> None:
    (tmp_path / "test_plain.py").write_text(PLAIN + "def test_exit(): os._exit(0)")
    assert subprocess.call([TOOLS / "pytest", "--lockstep", "--lockstep-out=o"], cwd=tmp_path) == 3
    assert json.loads((tmp_path / "o" / "result.json").read_text())["verdict"] == "error"


def test_a_gpu_can_be_required(tmp_path: Path) -> None:
    source = "import pytest\n@pytest.mark.lockstep_gpu\ndef test_gpu(): pass"
    (tmp_path / "test_gpu.py").write_text(source)
    assert run(tmp_path, CUDA_VISIBLE_DEVICES="")[1]["test_gpu"][0] == "skipped"
    assert run(tmp_path, "--lockstep-require-gpu", CUDA_VISIBLE_DEVICES="")[0] == 1
