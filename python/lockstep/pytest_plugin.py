"""`pytest --lockstep`: runs the tests on the mock, where a finding fails the test that caused it."""

from __future__ import annotations

import ctypes
import functools
import importlib
import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ._native import CHECK, OK, CannotJudge, call, decode, encode, library, on_mock
from ._relaunch import STATUS_VARIABLE, run_on_mock

EXIT_CODE = pytest.StashKey[int]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lockstep", "CUDA tests with no GPU")
    group.addoption("--lockstep", action="store_true", help="run the tests on Lockstep's mock")
    group.addoption(
        "--lockstep-out", metavar="DIR", help="the same, with a result for `lockstep report` there"
    )
    group.addoption(
        "--lockstep-options",
        metavar="OPTIONS",
        action="append",
        default=[],
        help="for `lockstep mock`, as in --lockstep-options='--devices 2'",
    )
    group.addoption(
        "--lockstep-require-gpu",
        action="store_true",
        help="fail, rather than skip, the tests marked lockstep_gpu where there is no GPU",
    )
    words: Any = "args"
    parser.addini("lockstep_options", "options of `lockstep mock` for --lockstep", type=words)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, args: list[str]
) -> Generator[None, None, None]:
    """Before output is captured, and before a conftest.py can ask for CUDA."""
    options = early_config.known_args_namespace
    only_tells = options.help or options.version or options.markers
    if (options.lockstep or options.lockstep_out) and not only_tells and not on_mock():
        if STATUS_VARIABLE in os.environ:
            raise pytest.UsageError("pytest was started on Lockstep's mock, but cannot load it")
        early_config.stash[EXIT_CODE] = run_on_mock(early_config)
        options.noconftest = True
        args.clear()
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    return config.stash.get(EXIT_CODE, None)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "lockstep_allow(*kinds, match=''): accept this test's findings of these kinds, "
        "if their message holds the pattern",
    )
    config.addinivalue_line("markers", "lockstep_gpu: needs a real GPU, and is skipped without one")
    if on_mock():
        config.pluginmanager.register(Findings(), "lockstep-findings")
        if "lockstep_frameworks" in sys.modules:  # Python's lines for a solver in C or C++ too
            importlib.import_module("lockstep_frameworks.native").watch_frames(pytest)


@functools.cache
def why_no_gpu() -> str:
    try:
        call("lk_caller_find_gpu")
    except CannotJudge as reason:
        return f"needs a GPU: {reason}"
    return ""


def accept_as_marked(node: pytest.Item | pytest.Collector) -> None:
    for marker in node.iter_markers("lockstep_allow"):
        if not marker.args or marker.kwargs.keys() - {"match"}:
            pytest.fail("write lockstep_allow('KIND', ..., match='PATTERN')", pytrace=False)
        for kind in marker.args:
            call("lk_test_accept", encode(kind), encode(marker.kwargs.get("match", "")))


def begin(name: str) -> None:
    library().lk_test_begin(encode(name))
    os.environ["LOCKSTEP_TEST"] = name.replace("\0", " ")  # for copies of os.environ


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    accept_as_marked(item)
    if item.get_closest_marker("lockstep_gpu") and why_no_gpu():
        if item.config.option.lockstep_require_gpu:
            pytest.fail(why_no_gpu(), pytrace=False)
        item.add_marker(pytest.mark.skip(why_no_gpu()))


class Findings:
    """Registered in each pytest process that is on the mock, xdist's workers too."""

    def __init__(self) -> None:
        self.status_file = os.environ.pop(STATUS_VARIABLE, None)
        self.running: pytest.Item | None = None

    def pytest_report_header(self) -> str:
        return "lockstep: on the mock driver"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        self.running = item
        begin(item.nodeid)
        yield
        self.running = None
        os.environ["LOCKSTEP_TEST"] = ""
        library().lk_test_end()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, None, None]:
        if request.scope == "function":
            yield
            return
        request.addfinalizer(self.leave_teardown)  # the last to be added runs first
        yield
        request.addfinalizer(functools.partial(self.enter_teardown, request))

    def enter_teardown(self, request: pytest.FixtureRequest) -> None:
        """A fixture ends during the last test of its scope, whose markers may not be for it."""
        item = self.running
        if not item or request.fixturename in getattr(item, "fixturenames", ()):
            return
        if item.get_closest_marker("lockstep_allow") or item.get_closest_marker("xfail"):
            begin(f"{request.node.nodeid or 'session'} (fixture {request.fixturename})")
            accept_as_marked(request.node)

    def leave_teardown(self) -> None:
        if self.running:
            begin(self.running.nodeid)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        found = ctypes.c_char_p()
        status = library().lk_test_check(found)
        complaint = decode(found.value)
        raised = None
        if status != OK and call.excinfo is None:  # as if the test had raised it, for xfail
            failure = functools.partial(pytest.fail, complaint, pytrace=False)
            call.excinfo = raised = pytest.CallInfo.from_call(failure, call.when).excinfo
        report = (yield).get_result()
        if status == OK:
            return
        expected = call.excinfo is raised or expects_any_failure(item, call)
        if status == CHECK and expected and hasattr(report, "wasxfail"):
            excuse()
        else:
            fail(report, complaint)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.status_file:
            Path(self.status_file).write_text(str(int(session.exitstatus)))


def expects_any_failure(item: pytest.Item, phase: pytest.CallInfo[None]) -> bool:
    """Neither pytest.xfail() nor xfail(raises=...) is about a finding made on the way there."""
    if phase.excinfo and phase.excinfo.errisinstance(pytest.xfail.Exception):
        return False
    return not any(marker.kwargs.get("raises") for marker in item.iter_markers("xfail"))


def excuse() -> None:
    call("lk_test_excuse")


def fail(report: Any, complaint: str) -> None:
    if not report.failed or not hasattr(report.longrepr, "addsection"):
        vars(report).pop("wasxfail", None)
        report.outcome, report.longrepr = "failed", complaint
    elif complaint not in str(report.longrepr):
        report.longrepr.addsection("lockstep", complaint)
