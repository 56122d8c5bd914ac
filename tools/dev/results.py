"""Test cases and their outcomes, as read from JUnit files and from Meson's log."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from xml.etree import ElementTree

from dev import scope


class Outcome(Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Outcome
    detail: str = ""


_SOURCE_LINE = re.compile(r"^\S+:\d+\n")
_SKIP_STATUS = 77
# What GoogleTest, minitest and pytest end with when a filter leaves them no test.
_NO_MATCH_STATUSES = (0, 1, 5)


def _case(element: ElementTree.Element) -> Case:
    name = ".".join(filter(None, (element.get("classname"), element.get("name"))))
    faults = element.findall("failure") + element.findall("error")
    if faults:
        return Case(name, Outcome.FAILED, "\n".join(f.text or f.get("message", "") for f in faults))
    if (skip := element.find("skipped")) is not None:
        reason = _SOURCE_LINE.sub("", skip.get("message") or skip.text or "").strip()
        return Case(name, Outcome.SKIPPED, reason or "no reason given")
    if element.get("status") == "notrun":
        return Case(name, Outcome.SKIPPED, "disabled in the source")
    return Case(name, Outcome.PASSED)


def from_report(name: str, report: Path, status: int, output: str) -> list[Case]:
    """The cases of a program that was to write a JUnit file, as GoogleTest and pytest do.

    The file alone is not believed: a program can crash, or a sanitizer object, after writing it.
    """
    try:
        cases = [_case(element) for element in ElementTree.parse(report).iter("testcase")]
    except (OSError, ElementTree.ParseError):
        cases = []
    else:
        if not cases and scope.current.pattern and status in _NO_MATCH_STATUSES:
            return []
    if not cases and status == 0:
        return [Case(name, Outcome.FAILED, f"{output}\nIt reported no test.")]
    if not cases:
        return from_status(name, status, output)
    if status != 0 and all(case.outcome is not Outcome.FAILED for case in cases):
        return [*cases, Case(name, Outcome.FAILED, f"{output}\nIt ended with status {status}.")]
    return cases


def from_status(name: str, status: int, output: str) -> list[Case]:
    """A program that is one case."""
    if status == 0:
        return [Case(name, Outcome.PASSED)]
    if status == _SKIP_STATUS:
        return [Case(name, Outcome.SKIPPED, output.strip().rpartition("\n")[2])]
    return [Case(name, Outcome.FAILED, f"{output}\nIt ended with status {status}.")]


def forbid_skips(cases: Iterable[Case]) -> list[Case]:
    return [
        replace(case, outcome=Outcome.FAILED, detail=f"No skip is allowed here: {case.detail}")
        if case.outcome is Outcome.SKIPPED
        else case
        for case in cases
    ]


def totals(cases: Iterable[Case]) -> str:
    counts = Counter(case.outcome for case in cases)
    return ", ".join(f"{counts[outcome]} {outcome.value}" for outcome in Outcome)
