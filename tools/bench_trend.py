#!/usr/bin/env python3
"""Measure `lockstep timing trend`: its errors against Apache Otava's, and its speed.

Both judge the same seeded histories at a threshold of 5%. Otava (pip install apache-otava) runs with
its default settings and gives change points, not a verdict, so it is read in two ways: by its steps,
which alarm if any is slower by more than the threshold, and by its levels, which alarm if the last
is slower than the first by that much. Lockstep's exit 3 counts as a miss, and not as an alarm.
"""

import argparse
import datetime
import importlib
import itertools
import json
import math
import random
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

THRESHOLD = 1.05
NOISES = ("normal", "heavy tails", "bad nights", "lasting")
HARMLESS = ("flat", "step of 2%", "bad week")
SLOWER = ("step", "late step", "drift")


def noise(draw: random.Random, kind: str, nights: int) -> list[float]:
    size = draw.choice((0.005, 0.01, 0.02, 0.03))
    values = [draw.gauss(0, size) for _ in range(nights)]
    for i in range(nights):
        if kind == "heavy tails":  # Student's t with four degrees of freedom
            values[i] /= math.sqrt(draw.gammavariate(2, 1))
        elif kind == "bad nights" and draw.random() < 0.04:
            values[i] += draw.uniform(0.1, 0.5)
        elif kind == "lasting" and i > 0:
            values[i] = 0.4 * values[i - 1] + math.sqrt(1 - 0.4**2) * values[i]
    return values


def history(draw: random.Random, shape: str, kind: str, nights: int) -> list[float]:
    size, start = math.log(draw.uniform(1.07, 1.2)), draw.randint(5, nights - 12)
    if shape == "late step":
        start = nights - draw.randint(3, 6)
    seconds = []
    for i, error in enumerate(noise(draw, kind, nights)):
        level = {
            "flat": 0,
            "step of 2%": 0.02 * (i >= start),
            "bad week": size * (start <= i < start + 7),
            "drift": size * max(i - start, 0) / (nights - 1 - start),
        }.get(shape, size * (i >= start))
        seconds.append(math.exp(level + error))
    return seconds


def lockstep_verdicts(lockstep: Path, folder: Path, histories: list[list[float]]) -> list[str]:
    with (folder / "history.csv").open("w") as out:
        print("night,benchmark,runtime_s", file=out)
        for name, seconds in enumerate(histories):
            for night, value in enumerate(seconds):
                print(night, f"b{name}", value, sep=",", file=out)
    command = [str(lockstep), "timing", "trend", str(folder / "history.csv")]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    verdicts = [line.split()[0] for line in output.splitlines()]
    assert len(verdicts) == len(histories)
    return verdicts


def otava_alarms(seconds: list[float]) -> tuple[bool, bool]:
    points, _ = importlib.import_module("otava.analysis").compute_change_points(seconds)
    cuts = [0, *(point.index for point in points), len(seconds)]
    levels = [statistics.fmean(seconds[a:b]) for a, b in itertools.pairwise(cuts)]
    by_steps = any(b > THRESHOLD * a for a, b in itertools.pairwise(levels))
    return by_steps, levels[-1] > THRESHOLD * levels[0]


def simulate(lockstep: Path, folder: Path, seed: int, each: int) -> None:
    draw = random.Random(seed)
    print(
        f"{'errors':14}{'histories':>10}{'Lockstep':>10}{'(exit 3)':>10}{'steps':>10}{'levels':>10}"
    )
    for shape in HARMLESS + SLOWER:
        histories: list[list[float]] = []
        ours: list[str] = []
        for nights in (30, 60, 120):
            suite = [history(draw, shape, kind, nights) for kind in NOISES * each]
            histories += suite
            ours += lockstep_verdicts(lockstep, folder, suite)
        alarms = [(v == "fail", *otava_alarms(h)) for v, h in zip(ours, histories, strict=True)]
        wrong = [sum(row[i] != (shape in SLOWER) for row in alarms) for i in range(3)]
        counts = (len(histories), wrong[0], ours.count("skip"), *wrong[1:])
        print(f"{shape:14}" + "".join(f"{count:10}" for count in counts), flush=True)


def time_a_year(lockstep: Path, folder: Path, benchmarks: int) -> None:
    """One Google Benchmark file for each night, laid out as that library writes them."""
    draw = random.Random(1)
    entries = [
        {"name": f"BM_solver<double>/{i}", "family_index": i, "per_family_instance_index": 0}
        | {"run_name": f"BM_solver<double>/{i}", "run_type": "iteration", "repetitions": 1}
        | {"repetition_index": 0, "threads": 1, "iterations": 1000}
        | {"real_time": "%r", "cpu_time": 999.1234567890123, "time_unit": "ns"}
        for i in range(benchmarks)
    ]
    form = json.dumps({"context": {"num_cpus": 8}, "benchmarks": entries}, indent=2)
    form = form.replace('"%r"', "%r")
    for night in range(365):
        times = tuple(990 + 20 * draw.random() for _ in range(benchmarks))
        day = datetime.date(2026, 1, 1) + datetime.timedelta(night)
        (folder / f"{day}.json").write_text(form % times)
    command = [str(lockstep), "timing", "trend", str(folder)]
    code = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{benchmarks} benchmarks, 365 nights, {365 * len(form) >> 20} MiB: exit {code}, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss >> 10} MiB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lockstep", type=Path, default=Path("build/bin/lockstep"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=50, help="histories of each kind; 0 for none")
    parser.add_argument("--benchmarks", type=int, default=10_000, help="in a year; 0 for none")
    args = parser.parse_args()
    if args.benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            time_a_year(args.lockstep, Path(folder), args.benchmarks)
    if args.each:
        with tempfile.TemporaryDirectory() as folder:
            simulate(args.lockstep, Path(folder), args.seed, args.each)


if __name__ == "__main__":
    main()
