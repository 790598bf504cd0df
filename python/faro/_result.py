from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    """The statistics of a successful job."""

    output: str | None
    """The output path, or None if the result was written to stdout."""
    input_files: int
    input_records: int
    """Excludes rejected records."""
    input_bytes: int
    output_records: int
    output_bytes: int
    rejected_records: int
    seconds: float
    notes: list[str] = field(repr=False)
    """The notes and warnings that the command printed."""
    advice: list[str] = field(repr=False)
    counters: dict[str, int] = field(repr=False)
    report: dict[str, Any] = field(repr=False)
    """The full `--report` JSON, including the stages and attempts."""

    @classmethod
    def from_report(cls, report: dict[str, Any]) -> Result:
        counters = report["counters"]
        return cls(
            output=None if report["output"] == "-" else report["output"],
            input_files=report["input_files"],
            input_records=counters.get("map_input_records", 0),
            input_bytes=report["input_bytes"],
            output_records=counters.get("output_records", 0),
            output_bytes=report["output_bytes"],
            rejected_records=counters.get("rejected_records", 0),
            seconds=report["seconds"],
            notes=report["notes"],
            advice=report["advice"],
            counters=counters,
            report=report,
        )
