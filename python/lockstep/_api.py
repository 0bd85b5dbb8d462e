"""The names that the package gives."""

from ._arrays import (
    assert_close,
    assert_parity,
    assert_same_array,
    assert_same_bits,
    assert_same_nan_mask,
    assert_within_ulp,
)
from ._bench import Timings, Variant, bench
from ._contracts import (
    assert_buffer,
    assert_finding,
    assert_launch_list,
    assert_launch_order,
    assert_no_calls,
    assert_no_findings,
    assert_no_leaks,
    assert_one_stream,
    assert_swapped,
    assert_swapped_between,
    assert_trace,
    assert_uploaded_once,
)
from ._gates import (
    Check,
    GateFailed,
    Result,
    profile_diff,
    profile_show,
    timing_check,
    timing_compare,
    timing_trend,
)
from ._native import CannotJudge, NeedsMock, on_mock
from ._operations import Finding, Operation, Pointer
from ._recording import Recording, buffer_of, inject, record
from ._sweep import SweepTotals, assert_sweep
from ._tree import prefix

__all__ = [
    "CannotJudge",
    "Check",
    "Finding",
    "GateFailed",
    "NeedsMock",
    "Operation",
    "Pointer",
    "Recording",
    "Result",
    "SweepTotals",
    "Timings",
    "Variant",
    "assert_buffer",
    "assert_close",
    "assert_finding",
    "assert_launch_list",
    "assert_launch_order",
    "assert_no_calls",
    "assert_no_findings",
    "assert_no_leaks",
    "assert_one_stream",
    "assert_parity",
    "assert_same_array",
    "assert_same_bits",
    "assert_same_nan_mask",
    "assert_swapped",
    "assert_swapped_between",
    "assert_sweep",
    "assert_trace",
    "assert_uploaded_once",
    "assert_within_ulp",
    "bench",
    "buffer_of",
    "inject",
    "on_mock",
    "prefix",
    "profile_diff",
    "profile_show",
    "record",
    "timing_check",
    "timing_compare",
    "timing_trend",
]
