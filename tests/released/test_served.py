"""Every recorded release is still served, and each check notices a break."""

import os
import re
import shutil
from pathlib import Path

import pytest
from promises import HERE, Product, broken_names, json_keys, lost_lock_lines

from dev.places import ROOT
from generator.flat import read_flat_api
from generator.struct_sizes import sizes

FIRST = HERE / "1.0.0"
RELEASES = sorted({FIRST, *HERE.glob("[0-9]*")})
EXAMPLES = [path for path in sorted(HERE.glob("[0-9]*/examples/*")) if path.suffix != ".txt"]
REMOVED = (HERE / "removed.txt").read_text().split()
TODAY = Product(ROOT, Path(os.environ["CUHITCH_TEST_BUILD"]))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@each_release
def test_every_line_of_its_lock_stays(release):
    assert lost_lock_lines((release / "lock.txt").read_text(), TODAY.lock()) == []


@each_release
def test_the_sizes_of_its_structs_stay_locked(release):
    promised = set(map(str, sizes(read_flat_api(release / "include/cuhitch"))))
    assert promised
    assert promised - set(TODAY.lock()) == set()


@each_release
@pytest.mark.parametrize("part", ["python", "ruby", "doctor"])
def test_its_names_stay(release, part):
    recorded = (release / f"{part}.txt").read_text().splitlines()
    promised = [line for line in recorded if re.split("[ (]", line)[0] not in REMOVED]
    present = getattr(TODAY, part)()
    assert broken_names(promised, present) == []
    assert broken_names(promised, present - {promised[0]}) == [f"{promised[0]} is gone"]


@pytest.mark.parametrize("name", REMOVED)
def test_a_name_goes_only_with_an_upgrade_step(name):
    steps = re.findall(r"(?ms)^### Upgrading$(.*?)^#", (ROOT / "CHANGELOG.md").read_text())
    assert f"`{name}`" in "".join(steps)


@pytest.mark.parametrize("headers", ["its own", "today's"])
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: str(path.relative_to(HERE)))
def test_its_examples_print_the_same(example, headers, tmp_path):
    include = (example.parents[1] if headers == "its own" else ROOT) / "include"
    expected = example.with_name(f"{example.name}.txt").read_text()
    assert TODAY.example(example, include, tmp_path / "example") == expected


def test_an_example_fails_if_its_struct_is_not_the_librarys(tmp_path):
    header = shutil.copytree(FIRST / "include", tmp_path / "include") / "cuhitch/kernel.h"
    header.write_text(
        header.read_text()
        .replace("  uint32_t shared_memory;\n", "")
        .replace("  cuhitch_stream stream;\n", "")
    )
    with pytest.raises(AssertionError, match="struct_size of config is 28"):
        TODAY.example(FIRST / "examples/saxpy.c", tmp_path / "include", tmp_path / "example")


def test_a_changed_lock_line_is_named():
    lock = [line.replace("config.grid: uint32_t[3] at 4", "config.grid") for line in TODAY.lock()]
    [lost] = lost_lock_lines((FIRST / "lock.txt").read_text(), lock)
    assert lost.startswith("line 4120 ")
    assert "cuhitch_launch_config.block" in lost


@pytest.mark.parametrize("report", [{"a": [{"c": 1}]}, {"a": [{"b": "1"}]}, {"a": [], "b": 1}])
def test_a_renamed_retyped_or_moved_json_key_is_a_break(report):
    assert broken_names(json_keys({"a": [{"b": 1}]}), json_keys(report))


@pytest.mark.parametrize(
    ("old", "new", "is_served"),
    [
        ("a b:?", "a c? b:? d:?", True),
        ("a/ b:", "c b?", True),
        ("_/ b:?", "_/ _/? b:? c:?", True),
        ("a b:?", "a c:?", False),
        ("a b?", "a b", False),
        ("a b", "b a", False),
        ("a b?", "a c? b?", False),
        ("a b?", "a b:?", False),
        ("a", "a/", False),
        ("a", "a b:", False),
        ("_/ _/?", "_/", False),
        ("a *", "a", False),
    ],
)
def test_a_signature_may_only_take_more(old, new, is_served):
    assert (broken_names([f"f({old})"], [f"f({new})"]) == []) == is_served
