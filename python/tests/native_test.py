"""Holds the package's declarations to the C headers, and runs unittest on the mock. Needs no
package but Lockstep's."""

from __future__ import annotations

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import lockstep
from lockstep import _api, _arrays, _native, _operations, _sweep, _tree

HERE = Path(__file__).resolve().parent


def claims() -> list[str]:
    found = []
    for made in _native.STRUCTURES:
        name = made.__name__
        for field, _ in made._fields_:
            place = getattr(made, field)
            found.append(f"offsetof({name}, {field}) == {place.offset}")
            found.append(f"sizeof((({name} *)0)->{field}) == {place.size}")
        if name not in ("lk_mock_record", "lk_bench_event"):  # of which C alone makes any
            found.append(f"sizeof({name}) == {ctypes.sizeof(made)}")
    found += [f"sizeof(lk_tensor) == {_arrays.packing(3).size}"]
    tensor = {"address": 8, "download": 16, "dtype": 24, "rank": 28, "shape": 32, "strides": 288}
    found += [f"offsetof(lk_tensor, {field}) == {offset}" for field, offset in tensor.items()]
    kinds = (kind.upper().replace("-", "_") for kind in _operations.KINDS)
    found += [f"LK_OP_{kind} == {code}" for code, kind in enumerate(kinds)]
    statuses = ("ARGUMENT", "INPUT", "IO", "MEMORY", "DEVICE", "UNAVAILABLE", "STATE", "CHECK")
    found += [f"LK_ERR_{status} == {getattr(_native, status)}" for status in statuses]
    found += [f"LK_DTYPE_COUNT == {_arrays.DTYPES}", f"LK_CALL_CLASSES == {_sweep.CLASSES}"]
    return [*found, "LK_ARG_FLOAT == 1 && LK_ARG_POINTER == 2 && LK_ARG_STRUCT == 3"]


def compile_claims(texts: list[str]) -> subprocess.CompletedProcess[str]:
    source = "#include <lockstep/caller.h>\n#include <lockstep/testing.h>\n"
    source += "".join(f'_Static_assert({text}, "{text}");\n' for text in texts)
    patterns = ("*/include", "gates/*/include")
    folders = [f"-I{each}" for pattern in patterns for each in HERE.parents[1].glob(pattern)]
    words = [os.environ.get("CC", "cc"), "-fsyntax-only", *folders, "-x", "c", "-"]
    return subprocess.run(words, input=source, capture_output=True, text=True, check=False)


class Declarations(unittest.TestCase):
    def test_structures_lie_as_in_c(self) -> None:
        self.assertEqual(compile_claims(claims()).stderr, "")
        self.assertIn("sizeof(lk_error) == 4", compile_claims(["sizeof(lk_error) == 4"]).stderr)

    def test_the_package_gives_every_name(self) -> None:
        self.assertEqual(dir(lockstep), sorted(_api.__all__))
        self.assertIs(lockstep.bench, _api.bench)

    def test_a_recording_needs_the_mock(self) -> None:
        with self.assertRaisesRegex(lockstep.NeedsMock, "pytest --lockstep"), lockstep.record():
            pass


class Unittest(unittest.TestCase):
    def test_each_finding_names_its_test(self) -> None:
        with tempfile.TemporaryDirectory() as out:
            program = [sys.executable, "-B", str(HERE / "planted" / "by_unittest.py")]
            words = [_tree.command(), "mock", "--out", out, "--", *program]
            done = subprocess.run(words, capture_output=True, text=True, check=False)
            result = json.loads(Path(out, "result.json").read_text())
        self.assertEqual(done.returncode, 1)
        self.assertEqual(result["metrics"]["exit_code"], 0, done.stderr)
        self.assertEqual(
            sorted((each["kind"], each.get("source", "")) for each in result["findings"]),
            [
                ("double-free", ""),
                ("double-free", "__main__.Planted.test_frees_twice"),
                ("double-free", "__main__.Planted.test_frees_twice_too"),
                ("leak", "__main__.Planted.test_leaks"),
            ],
        )
        failed = {check["name"] for check in result["checks"] if check["status"] == "fail"}
        self.assertLess({"__main__.Planted.test_leaks", "outside any test"}, failed)


if __name__ == "__main__":
    unittest.main()
