"""The headers for GoogleTest and Catch2, and an unchanged GoogleTest program on the mock."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import lockstep
import pytest

pytestmark = pytest.mark.xdist_group("cxx")  # so that it is built once
COMPLAINTS = {
    "fails_values_with_a_negative_zero": ["8000000000000000", "cases.hpp"],
    "fails_values_three_times": ["shapes differ", "uint32 [1] against int32 [1]", "NaN masks"],
    "fails_with_a_missed_swap": ["are not swapped"],
    "fails_a_sweep": ["when cudaMalloc:2 fails: leak"],
    "fails_with_a_race": ["shared-race", "solver.cu:11"],
}


def on_mock(folder: Path, *program: object) -> Any:
    words = ["lockstep", "mock", "--json=result.json", "--", *map(str, program)]
    assert subprocess.call(words, cwd=folder) == 1
    return json.loads((folder / "result.json").read_text())


@pytest.mark.parametrize(
    ("program", "output", "count", "found"),
    [
        ("gtest_cases", ["--gtest_output=xml:cases.xml"], 10, {"Cases.fails_with_a_race"}),
        ("catch2_cases", ["-r", "junit", "-o", "cases.xml"], 10, {"fails_with_a_race"}),
    ],
)
def test_a_failure_stays_in_its_test_and_reaches_the_xml(
    cxx_build: Path, tmp_path: Path, program: str, output: list[str], count: int, found: set[str]
) -> None:
    result = on_mock(tmp_path, cxx_build / program, *output)
    assert {each["source"] for each in result["findings"]} == found
    cases = list(ElementTree.parse(tmp_path / "cases.xml").iter("testcase"))
    assert len(cases) == count
    for case in cases:
        name, said = case.attrib["name"], " ".join("".join(case.itertext()).split())
        assert (case.find("failure") is not None) == name.startswith("fails"), said
        assert all(words in said for words in COMPLAINTS.get(name, [])), said
        assert "went on" not in said


def test_values_need_no_mock(cxx_build: Path) -> None:
    assert subprocess.call([cxx_build / "gtest_cases", "--gtest_filter=*passes_values*"]) == 0
    assert subprocess.call([cxx_build / "gtest_cases", "--gtest_filter=*fails_values*"]) == 1


def test_an_unchanged_program_has_its_tests_named(cxx_build: Path, tmp_path: Path) -> None:
    result = on_mock(tmp_path, cxx_build / "plain_gtest")
    first = {each["source"]: each["kind"] for each in reversed(result["findings"])}
    assert first == {
        "Plain_suite.leaks": "leak",
        "Few/Steps.races/0": "shared-race",
        "Few/Steps.races/1": "shared-race",
    }


def test_cmocka_assertions_do_not_compile_in_a_gtest() -> None:
    source = """#include <lockstep/assert.h>
#include <gtest/gtest.h>
void test() { lk_assert(true, "text"); }"""
    words = ["c++", "-fsyntax-only", f"-I{lockstep.prefix()}/include", "-xc++", "-"]
    done = subprocess.run(words, input=source, capture_output=True, text=True, check=False)
    assert "include lockstep/gtest.hpp" in done.stderr
