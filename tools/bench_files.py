#!/usr/bin/env python3
"""Measure `lockstep timing check` against Python, and `lockstep compare` against cmp.

Each pair takes turns on the same generated files, which are in the page cache, and the best run of
each is reported. It needs about 1.2 GiB in the temporary folder.
"""

import argparse
import array
import csv
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures" / "timing"
MIB = 1 << 20


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def measure(command: Sequence[object]) -> Cost:
    """The peak memory is an upper bound: a child's starts from that of this script."""
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed: {output.decode()}")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024)


def race(title: str, ours: Sequence[object], peer: Sequence[object], repeats: int) -> None:
    runs = [(measure(ours), measure(peer)) for _ in range(repeats)]
    mine, theirs = min(run[0] for run in runs), min(run[1] for run in runs)
    print(
        f"{title:34}{mine.wall:8.3f}{theirs.wall:8.3f}{theirs.wall / mine.wall:9.2f}"
        f"{theirs.cpu / mine.cpu:9.2f}{max(run[0].mebibytes for run in runs):8.1f}",
        flush=True,
    )


def write_timing_csv(path: Path, rows: int) -> None:
    """Repeats the fixture's events, each later than the one before."""
    with (FIXTURES / "good.csv").open(newline="") as stream:
        header, *events = csv.reader(stream)
    instants = [i for i, name in enumerate(header) if name.endswith(("_time", "_offset_s"))]
    period = float(events[-1][header.index("end_offset_s")])
    with path.open("w") as out:
        print(",".join(header), file=out)
        for event in range(rows):
            lap, row = event // len(events), list(events[event % len(events)])
            row[header.index("event_id")] = str(event)
            for i in instants:
                row[i] = f"{float(row[i]) + lap * period:.12g}"
            print(",".join(row), file=out)
    manifest = {"schema_version": 2, "dispatch_mode": "blocking", "event_count": rows}
    path.with_suffix(".manifest.json").write_text(json.dumps(manifest))


def check_in_python(path: Path) -> None:
    """The peer: the built-in schema's rules over csv.DictReader, as a stream."""
    schema = json.loads((ROOT / "gates" / "timing" / "simg4ox.schema.json").read_text())
    timeline, durations = schema["ordered"][0]["columns"], schema["non_negative"]
    count, cpu, gpu = 0, 0.0, 0.0
    with path.open(newline="") as stream:
        for record in csv.DictReader(stream):
            assert int(record["event_id"]) == count
            previous = -math.inf
            for name in timeline:
                instant = float(record[name])
                assert math.isfinite(instant) and instant + 1e-9 >= previous
                previous = instant
            spans = {name: float(record[name]) for name in durations}
            assert all(0 <= span < math.inf for span in spans.values())
            parts = spans["gpu_queue_delay_s"] + spans["gpu_runtime_s"]
            assert math.isclose(spans["gpu_wait_runtime_s"], parts, rel_tol=1e-6, abs_tol=1e-9)
            count, cpu, gpu = count + 1, cpu + spans["cpu_runtime_s"], gpu + spans["gpu_runtime_s"]
    manifest = json.loads(path.with_suffix(".manifest.json").read_text())
    assert manifest == schema["manifest"] | {"event_count": count}
    print(count, cpu, gpu)


def write_npy(out: IO[bytes], mebibytes: int, descr: str) -> None:
    header = str({"descr": descr, "fortran_order": False, "shape": (mebibytes, MIB // 8)})
    out.write(b"\x93NUMPY\x01\x00\x76\x00" + header.ljust(117).encode() + b"\n")
    draw = random.Random(1)
    block = array.array("d", (draw.random() for _ in range(MIB // 8)))
    if descr[0] == ">":
        block.byteswap()
    for _ in range(mebibytes):
        out.write(block.tobytes())


def race_arrays(lockstep: Path, folder: Path, mebibytes: int) -> None:
    for suffix, descr in ((".npy", "<f8"), (".npy", ">f8"), (".npz", "<f8")):
        first, second = folder / f"a{suffix}", folder / f"b{suffix}"
        if suffix == ".npy":
            with first.open("wb") as out:
                write_npy(out, mebibytes, descr)
        else:
            with (
                zipfile.ZipFile(first, "w") as zipped,
                zipped.open("u.npy", "w", force_zip64=True) as member,
            ):
                write_npy(member, mebibytes, descr)
        shutil.copyfile(first, second)
        title = f"compare, {mebibytes} MiB {suffix} {descr}"
        race(title, [lockstep, "compare", first, second], ["cmp", first, second], 7)
        first.unlink()
        second.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lockstep", type=Path, default=Path("build/bin/lockstep"))
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves the CSV out")
    parser.add_argument("--mebibytes", type=int, default=512, help="0 leaves the arrays out")
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer:
        check_in_python(args.peer)
        return
    print(f"{'':34}{'ours s':>8}{'peer s':>8}{'speed-up':>9}{'in CPU':>9}{'MiB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        if args.rows:
            path = Path(folder) / "events.csv"
            write_timing_csv(path, args.rows)
            ours = [args.lockstep, "timing", "check", path, "--events", args.rows]
            peer = [sys.executable, __file__, "--peer", path]
            race(f"timing check, {args.rows} rows", ours, peer, 2)
            path.unlink()
        if args.mebibytes:
            race_arrays(args.lockstep, Path(folder), args.mebibytes)


if __name__ == "__main__":
    main()
