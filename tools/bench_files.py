#!/usr/bin/env python3
"""Measure `lockstep timing check` against Python, and `lockstep compare` against its peers.

Each pair takes turns on the same generated files, which are in the page cache, and the best run of
each is reported. It needs about 1.2 GiB in the temporary folder. The peers are cmp, and h5diff
and fieldcompare where they are installed.
"""

import argparse
import array
import base64
import csv
import json
import math
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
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
        f"{title:46}{mine.wall:8.3f}{theirs.wall:8.3f}{theirs.wall / mine.wall:9.2f}"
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


def field(mebibytes: int, noise: float) -> Iterator[bytes]:
    """A smooth field in blocks of 32 KiB, with each value off by up to `noise`."""
    draw = random.Random(1)
    waves = [
        array.array(
            "d",
            ((2 + math.sin(k + i / 99)) * (1 + noise * draw.random()) for i in range(4096)),
        ).tobytes()
        for k in range(64)
    ]
    return (waves[k % len(waves)] for k in range(32 * mebibytes))


def write_hdf5(path: Path, mebibytes: int, noise: float, packed: bool) -> None:
    raw, plain = path.with_suffix(".raw"), path.with_suffix(".plain")
    with raw.open("wb") as out:
        out.writelines(field(mebibytes, noise))
    layout = ["-dims", f"{mebibytes},256,512", "-path", "u", "-type", "FP", "-size", "64"]
    measure(["h5import", raw, *layout, "-o", plain])
    raw.unlink()
    if packed:
        measure(["h5repack", "-l", "CHUNK=8x64x128", "-f", "SHUF", "-f", "GZIP=1", plain, path])
        plain.unlink()
    else:
        plain.rename(path)


def write_vtk(path: Path, mebibytes: int, noise: float, packed: bool) -> None:
    """Raw and appended, or else inline as compressed base64."""
    extent = f'Extent="0 511 0 255 0 {mebibytes - 1}"'
    compressor = 'compressor="vtkZLibDataCompressor"' if packed else ""
    with path.open("wb") as out:
        out.write(
            f'<VTKFile type="ImageData" byte_order="LittleEndian" header_type="UInt64" {compressor}>'
            f'<ImageData Whole{extent} Origin="0 0 0" Spacing="1 1 1"><Piece {extent}><PointData>'
            '<DataArray type="Float64" Name="u" format='.encode()
        )
        closing = b"</DataArray></PointData></Piece></ImageData>"
        if packed:
            blocks = {block: zlib.compress(block, 1) for block in set(field(mebibytes, noise))}
            data = [blocks[block] for block in field(mebibytes, noise)]
            head = struct.pack(f"<{3 + len(data)}Q", len(data), 32768, 0, *map(len, data))
            out.write(b'"binary">' + base64.b64encode(head))
            rest = b""
            for block in data:
                rest += block
                out.write(base64.b64encode(rest[: len(rest) // 3 * 3]))
                rest = rest[len(rest) // 3 * 3 :]
            out.write(base64.b64encode(rest) + closing)
        else:
            out.write(b'"appended" offset="0">' + closing + b'<AppendedData encoding="raw">\n_')
            out.write(struct.pack("<Q", mebibytes * MIB))
            out.writelines(field(mebibytes, noise))
            out.write(b"\n</AppendedData>")
        out.write(b"</VTKFile>\n")


def write_columns(path: Path, mebibytes: int, noise: float, _packed: bool) -> None:
    with path.open("w") as out:
        print(*"abcdefgh", sep=",", file=out)
        for block in field(mebibytes, noise):
            for row in struct.iter_unpack("8d", block):
                print(*(f"{value:.15e}" for value in row), sep=",", file=out)


def race_formats(lockstep: Path, folder: Path, mebibytes: int) -> None:
    """Equal files, and files whose every value differs within the tolerance."""
    for suffix, write, size, packed in (
        (".h5", write_hdf5, mebibytes, False),
        (".h5", write_hdf5, mebibytes, True),
        (".vti", write_vtk, mebibytes // 16, False),
        (".vti", write_vtk, mebibytes // 16, True),
        (".csv", write_columns, mebibytes // 16, False),
    ):
        tool = "h5diff" if suffix == ".h5" else "fieldcompare"
        if not shutil.which(tool):
            print(f"{tool} is not installed")
            continue
        first, second = folder / f"a{suffix}", folder / f"b{suffix}"
        write(second, size, 0, packed)
        for noise in (0, 1e-9):
            write(first, size, noise, packed)
            ours: list[object] = [lockstep, "compare", first, second, "--rtol", 10 * noise]
            peer: list[object] = [tool, "file", first, second, "-rtol", 10 * noise]
            if suffix == ".csv":
                peer += ["--read-as", 'dsv{"delimiter":",","use_names":true}:*.csv']
            if tool == "h5diff":
                peer = [tool, *(["-p", 10 * noise] if noise else []), first, second]
            kind = f"{'zlib ' if packed else ''}{suffix}, {'near' if noise else 'equal'}"
            race(f"compare, {size} MiB {kind}, {tool}", ours, peer, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lockstep", type=Path, default=Path("build/bin/lockstep"))
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves the CSV out")
    parser.add_argument("--mebibytes", type=int, default=512, help="0 leaves the arrays out")
    parser.add_argument("--formats", type=int, default=256, help="MiB of HDF5; 0 for no formats")
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer:
        check_in_python(args.peer)
        return
    print(f"{'':46}{'ours s':>8}{'peer s':>8}{'speed-up':>9}{'in CPU':>9}{'MiB':>8}")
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
        if args.formats:
            race_formats(args.lockstep, Path(folder), args.formats)


if __name__ == "__main__":
    main()
