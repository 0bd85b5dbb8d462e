"""A kernel that is compiled from a string gets the lines of the file in which that string stands."""

from __future__ import annotations

import functools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

MOST_BYTES = 1 << 20


def is_own(file: str) -> bool:
    return "-packages/" not in file and not file.startswith((sys.base_prefix + "/lib", "<"))


def candidates() -> Iterator[Path]:
    """The program's files that led here, and the .cu files beside and just below them."""
    frame: FrameType | None = sys._getframe()
    files: dict[str, None] = {}
    while frame:
        files[frame.f_code.co_filename] = None
        frame = frame.f_back
    for file in map(Path, filter(is_own, files)):
        if file.parent != Path(__file__).parent:
            yield file
            yield from sorted(file.parent.glob("*.cu"))
            yield from sorted(file.parent.glob("*/*.cu"))


@functools.lru_cache(maxsize=256)
def text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace") if file.stat().st_size <= MOST_BYTES else ""
    except OSError:
        return ""


def located(source: str) -> str:
    """Unchanged if it stands nowhere as it is, as when it was made from a template."""
    if not isinstance(source, str) or not source.strip() or "#include <cupy/carray" in source:
        return source
    for file in candidates():
        before, found, _ = text_of(file).partition(source)
        if found:
            line = before.count("\n") + 1
            return f"#line {line} {json.dumps(str(file), ensure_ascii=False)}\n{source}"
    return source


def locate_for_pycuda(module: ModuleType) -> None:
    original = module.compile

    @functools.wraps(original)
    def compile_with_lines(source: str, *args: Any, **more: Any) -> Any:
        return original(located(source), *args, **more)

    vars(module)["compile"] = compile_with_lines
