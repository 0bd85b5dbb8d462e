"""Adds to pytest's JUnit file what only the end of the run shows: leaks, findings outside any test,
a crash, and a run that cannot be judged."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

COUNTS = {"failure": "failures", "error": "errors"}


def address(test: str) -> tuple[str, str]:
    """The class name and the name that pytest makes of a node id."""
    path, bracket, parameters = test.partition("[")
    file, *names = path.split("::")
    parts = [file.removesuffix(".py").replace("/", "."), *names]
    return ".".join(parts[:-1]), parts[-1] + bracket + parameters


def count(suite: ElementTree.Element, key: str, change: int) -> None:
    suite.set(key, str(int(suite.get(key, 0)) + change))


def problems_in(verdict: Path) -> dict[str, ElementTree.Element]:
    """What has failed, by name, in the JUnit file of `lockstep mock`."""
    problems = {
        case.get("name", ""): problem
        for case in ElementTree.parse(verdict).iter("testcase")
        for problem in case
        if problem.tag in COUNTS
    }
    problems.pop("program", None)  # pytest knows why it failed
    if len(problems) > 1:
        problems.pop("findings", None)  # the others tell of each
    return problems


def amend(junit: Path, verdict: Path, class_prefix: str | None) -> None:
    """`verdict` is the JUnit file of `lockstep mock`."""
    if not junit.exists():
        junit.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(verdict, junit)
        return
    problems = problems_in(verdict)
    if not problems:
        return
    tree = ElementTree.parse(junit)
    suite = next(tree.iter("testsuite"))
    cases = {(case.get("classname"), case.get("name")): case for case in suite.iter("testcase")}
    for name, problem in problems.items():
        owner, short = address(name)
        case = cases.get((f"{class_prefix}.{owner}" if class_prefix else owner, short))
        if case is None:
            case = ElementTree.SubElement(suite, "testcase", classname="lockstep", name=name)
            count(suite, "tests", 1)
        for skipped in case.findall("skipped"):
            case.remove(skipped)
            count(suite, "skipped", -1)
        if not any(child.tag in COUNTS for child in case):
            case.insert(0, problem)
            count(suite, COUNTS[problem.tag], 1)
    partial = junit.with_name(junit.name + ".partial")
    tree.write(partial, encoding="utf-8", xml_declaration=True)
    os.replace(partial, junit)
