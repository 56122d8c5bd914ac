"""Runs Meson's tests or pytest, and returns their single cases."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dev import builds, name_filter, needs, results, scope
from dev.process import CommandError, attempt, cores
from dev.results import Case, Outcome

_JUNIT_OPTION = "--junitxml="


def _report_of(test: dict[str, Any], folder: Path) -> Path | None:
    workdir = Path(test["workdir"] or folder)
    if test["protocol"] == "gtest":
        return workdir / f"{test['name']}.xml"
    option = next((word for word in test["cmd"] if word.startswith(_JUNIT_OPTION)), None)
    return workdir / option.removeprefix(_JUNIT_OPTION) if option else None


def _fresh_reports(folder: Path) -> dict[str, Path | None]:
    """Each test's JUnit file, deleted so that a crash is not judged by an earlier run."""
    reports: dict[str, Path | None] = {}
    for test in builds.introspect(folder, "tests"):
        if test["name"] in reports:
            raise CommandError("meson test", f"Two tests are named {test['name']}: rename one.")
        report = reports[test["name"]] = _report_of(test, folder)
        if report:
            report.unlink(missing_ok=True)
    return reports


def _cases(entry: dict[str, Any], reports: dict[str, Path | None]) -> list[Case]:
    # Meson logs the suites and the project before the name, in ways that vary with its version.
    name = max((name for name in reports if entry["name"].endswith(name)), key=len)
    output = entry["stdout"] + entry.get("stderr", "")
    if entry["result"] == "TIMEOUT":
        return [Case(name, Outcome.FAILED, f"{output}\nIt ran out of time.")]
    report = reports[name]
    if entry["stdout"].strip() == name_filter.LEFT_OUT:
        return []
    if not report:
        status = 0 if entry["result"] == "EXPECTEDFAIL" else entry["returncode"]
        return results.from_status(name, status or int(entry["is_fail"]), output)
    cases = results.from_report(name, report, entry["returncode"], output)
    return [
        case if case.name == name else replace(case, name=f"{name}: {case.name}") for case in cases
    ]


def meson(folder: Path, *options: str, env: Mapping[str, str] | None = None) -> list[Case]:
    """Builds and runs the tests that these options of `meson test` select."""
    reports = _fresh_reports(folder)
    # Meson adds a wrapper's name to the log's.
    logs = "meson-logs/cases*.json"
    for log in folder.glob(logs):
        log.unlink()
    command = ["meson", "test", "--logbase=cases", f"--num-processes={cores()}", *options]
    command += name_filter.for_meson(scope.current.pattern)
    status, output = attempt(*command, env=env, cwd=folder)
    lines = [line for log in folder.glob(logs) for line in log.read_text("utf-8").splitlines()]
    cases = [case for line in lines for case in _cases(json.loads(line), reports)]
    # A program that the filter left no test may have failed in Meson's eyes.
    is_explained = any(case.outcome is Outcome.FAILED for case in cases) or (
        scope.current.pattern and any(json.loads(line)["is_fail"] for line in lines)
    )
    if status != 0 and not is_explained:
        raise CommandError(" ".join(command), output)
    return cases if lines else [Case(" ".join(options), Outcome.FAILED, "Meson has no such tests.")]


def pytest(
    *arguments: str | Path, python: Path | None = None, env: Mapping[str, str] | None = None
) -> list[Case]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.xml"
        command: list[str | Path] = [
            python or needs.python_tools(),
            "-m",
            "pytest",
            "-q",
            "--tb=short",
            *name_filter.for_pytest(scope.current.pattern),
        ]
        status, output = attempt(*command, f"{_JUNIT_OPTION}{report}", *arguments, env=env)
        return results.from_report("pytest", report, status, output)
