"""Fails on a call cycle between object files, or on a dependency against the layers.

usage: check_layers.py SOURCE BUILD    (BUILD is a finished build, with compile_commands.json)
"""

import ctypes
import graphlib
import itertools
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

# In each list, a group may use only itself and those before it. Folders in one group may not use
# each other.
LAYERS = [
    ["core", "reports", "solver mocks", "oracle", "gates", "gates/suites", "cli"],
    [
        "mocks/ptx",
        "mocks/driver/order",
        "mocks/driver/state",
        "mocks/driver/work",
        "mocks/driver/api",
    ],
]
# All that an oracle may share with its solver.
ORACLE_MAY_USE = re.compile(r"solver/(\w+/model|run)/")
# A folder that knows one solver.
OF_A_SOLVER = re.compile(r"(?:solver|oracle|gates/suites)/(\w+)/")
LIBC = ctypes.CDLL("libc.so.6")

Uses = dict[str, dict[str, str]]  # from a file to those that it uses, and the name by which it does


def read_calls(objects: dict[str, tuple[str, str]]) -> Uses:
    defined: dict[str, list[tuple[str, str]]] = defaultdict(list)
    wanted: list[tuple[str, str, str]] = []
    for line in subprocess.check_output(["nm", "-AgP", *objects], text=True).splitlines():
        path, _, rest = line.rpartition(": ")
        symbol, kind, *_ = rest.split()
        if hasattr(LIBC, symbol):  # which a preloaded library may stand in front of
            continue
        if kind == "U":
            wanted.append((*objects[path], symbol))
        else:
            defined[symbol].append(objects[path])
    calls: Uses = defaultdict(dict)
    for name, target, symbol in wanted:
        nearest = [owner for owner in defined[symbol] if owner[1] == target] or defined[symbol]
        calls[name].update({owner: symbol for owner, _ in nearest if owner != name})
    return calls


def read_uses(source: Path, build: Path) -> tuple[Uses, Uses]:
    """The calls between the product's object files, and the headers that each file includes."""
    objects: dict[str, tuple[str, str]] = {}  # each to its source and its target
    includes: Uses = defaultdict(dict)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path = Path(entry["file"])
        name = str(path.relative_to(source)) if path.is_relative_to(source) else str(path)
        if path.is_relative_to(build) or re.search(r"^(fixtures|examples)/|/tests/", name):
            continue
        output = re.findall(r" -o (\S+)", entry["command"])[0]
        objects[str(Path(entry["directory"], output))] = (name, output.partition(".dir/")[0])
        folders = [path.parent, *map(Path, re.findall(r' -I"?([^" ]+)', entry["command"]))]
        for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE):
            found = next((f / header for f in folders if (f / header).exists()), build).resolve()
            if found.is_relative_to(source) and not found.is_relative_to(build):
                includes[name][str(found.relative_to(source))] = header
    return read_calls(objects), includes


def layer_of(name: str, groups: list[str]) -> tuple[int, str] | None:
    places = [(i, f) for i, g in enumerate(groups) for f in g.split() if name.startswith(f + "/")]
    return max(places, key=lambda place: len(place[1]), default=None)


def is_allowed(user: str, used: str, solvers: set[str]) -> bool:
    for groups in LAYERS:
        upper, lower = layer_of(user, groups), layer_of(used, groups)
        if upper and lower and upper != lower and upper[0] <= lower[0]:
            return False
    if user.startswith("oracle/") and used.startswith(("solver/", "mocks/")):
        return bool(ORACLE_MAY_USE.match(used))
    owner, caller = OF_A_SOLVER.match(used), OF_A_SOLVER.match(user)
    return not owner or owner[1] not in solvers or bool(caller and caller[1] == owner[1])


def main(source: Path, build: Path) -> int:
    calls, includes = read_uses(source, build)
    solvers = {model.parent.name for model in source.glob("solver/*/model")}
    problems = [
        f"against the layers: {user} uses {used} ({name})"
        for uses in (calls, includes)
        for user in uses
        for used, name in uses[user].items()
        if name.startswith("../") or not is_allowed(user, used, solvers)
    ]
    try:
        graphlib.TopologicalSorter(calls).prepare()
    except graphlib.CycleError as error:
        ring = error.args[1][::-1]
        steps = (f"{a} calls {calls[a][b]} in {b}" for a, b in itertools.pairwise(ring))
        problems.append("call cycle: " + "; ".join(steps))
    print("\n".join(problems) or f"{len(calls)} object files keep to the layers, with no cycle")
    return 1 if problems or not calls else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()))
