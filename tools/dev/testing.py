"""Gets what the tests need, and runs them in stages.

With no STAGE and without --all, the run is short: native, python, ruby and, if there is a GPU, gpu,
on one CUDA release of each major. It installs no system package. Otherwise the stages run in full:
they fetch every release and, as root or with CI=true, install the Debian packages that they need.
"""

from __future__ import annotations

import argparse
import os
import textwrap
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from dev import name_filter, results, scope
from dev.install import MissingError
from dev.process import CommandError, in_ci
from dev.results import Case, Outcome
from dev.stages import STAGES, Stage, has_gpu

_SHOWN_FAILURES = 20
_SHOWN_LINES = 60


def _cases_of(stage: Stage) -> list[Case]:
    cases: list[Case] = []
    try:
        cases.extend(stage.run())
    except MissingError as error:
        cases.append(Case(stage.name, Outcome.SKIPPED, str(error)))
    except CommandError as error:
        cases.append(Case(stage.name, Outcome.FAILED, str(error)))
    if not cases and not scope.current.pattern:
        return [Case(stage.name, Outcome.FAILED, "It ran no test.")]
    may_skip = scope.current.is_short or stage.may_skip_in_ci or not in_ci()
    return cases if may_skip else results.forbid_skips(cases)


def _abridged(text: str) -> str:
    """Keeps both ends: a compiler's first error matters most, and a crashed test's last words."""
    lines = text.strip().splitlines()
    if len(lines) > _SHOWN_LINES:
        half = _SHOWN_LINES // 2
        lines[half:-half] = [f"[{len(lines) - _SHOWN_LINES} lines left out]"]
    return "\n".join(lines)


def _explain(cases: list[Case]) -> None:
    reasons = Counter(case.detail for case in cases if case.outcome is Outcome.SKIPPED)
    for reason, count in reasons.most_common():
        print(f"  skipped {count}: {textwrap.shorten(reason, 300)}")
    failures = [case for case in cases if case.outcome is Outcome.FAILED]
    for number, case in enumerate(failures):
        print(f"  FAILED {case.name}")
        if number < _SHOWN_FAILURES:
            print(textwrap.indent(_abridged(case.detail), "    "))


def _unmet(cases: list[Case]) -> list[Case]:
    """A run that was narrowed must still run something."""
    if any(case.outcome is not Outcome.SKIPPED for case in cases):
        return []
    if pattern := scope.current.pattern:
        return [Case(f"-k {pattern}", Outcome.FAILED, "No test that ran has this in its name.")]
    if scope.current.is_short:
        return [Case("tools/test", Outcome.FAILED, "No test could run: see the reasons above.")]
    return []


def run_stages(stages: Sequence[Stage]) -> int:
    """Runs every stage, whatever became of the earlier ones, and returns the exit status."""
    everything: list[Case] = []
    idle_core = ThreadPoolExecutor(1, initializer=os.nice, initargs=(19,))
    early: dict[Stage, Future[object]] = {}
    for number, stage in enumerate(stages):
        print(f"== {stage.name}: {stage.summary}", flush=True)
        start = time.monotonic()
        if stage in early:
            # If that work failed, the stage repeats it and says why.
            wait([early[stage]])
        cases = _cases_of(stage)
        # By now the tools and the CUDA releases are installed.
        if stage.name == "native":
            later = stages[number + 1 :]
            early = {each: idle_core.submit(each.early) for each in later if each.early}
        _explain(cases)
        print(f"  in {time.monotonic() - start:.0f} s: {results.totals(cases)}", flush=True)
        everything += cases
    unmet = _unmet(everything)
    _explain(unmet)
    everything += unmet
    print(results.totals(everything))
    return int(any(case.outcome is Outcome.FAILED for case in everything))


def choose(words: Sequence[str] | None = None) -> tuple[list[Stage], scope.Scope]:
    """What a command line asks for."""
    stages = {stage.name: stage for stage in STAGES}
    parser = argparse.ArgumentParser(
        prog="tools/test",
        description=__doc__,
        epilog="stages:\n" + "\n".join(f"  {stage.name:<12}{stage.summary}" for stage in STAGES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("stages", nargs="*", metavar="STAGE", help="run these, in full")
    parser.add_argument("--all", action="store_true", help="run every stage, in full")
    parser.add_argument(
        "-k", dest="pattern", help="run only the tests whose names hold this text, in any case"
    )
    asked = parser.parse_intermixed_args(words)
    if unknown := [name for name in asked.stages if name not in stages]:
        parser.error(f"there is no stage {unknown[0]}; choose from {', '.join(stages)}")
    if asked.all and asked.stages:
        parser.error("give either --all or stages")
    if asked.pattern is not None and not name_filter.is_valid(asked.pattern):
        parser.error(f"-k takes a piece of a name, not wildcards or operators: '{asked.pattern}'")
    names = list(stages) if asked.all else asked.stages
    is_short = not names
    if is_short:
        names = ["native", "python", "ruby", *(["gpu"] if has_gpu() else [])]
    return [stages[name] for name in names], scope.Scope(is_short, asked.pattern)


def main() -> int:
    stages, scope.current = choose()
    if scope.current.is_short:
        print("This is the short run; tools/test --all runs everything.", flush=True)
    return run_stages(stages)
