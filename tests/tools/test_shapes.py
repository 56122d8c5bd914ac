"""Releases after the one whose shape the mirror has."""

import pytest

from generator.abi import facts
from generator.emitters import adapters, mirror_headers, slots
from generator.model import GeneratorError, Version
from generator.plan import make_plan

HEADER = "cuda_runtime_api.h"


def row(kind, name, span, *rest):
    return "\t".join(map(str, [kind, name, span, HEADER, *rest])) + "\n"


def function(symbol, span, params="int a", name=None, suffix="-"):
    return row("function", symbol, span, name or symbol, suffix, "cudaError_t", params)


def record(span, size, members, name="struct S"):
    return row("record", name, span, size, 4, members)


def enumerator(name, span, value):
    return row("enumerator", name, span, "enum E", value)


OLD_F = function("f", "12.0-13.0")
TAKES_S = function("f", "12.0-", "struct S* s")
OLD_S = TAKES_S + record("12.0-13.0", 8, "int a @0; int reserved @4")
CHANGED = OLD_F + function("f", "14.0-", "int a, int b")
RENAMED = OLD_F + function("f", "14.0-", name="-") + function("f_v3", "14.0-", name="f")
RENUMBERED = enumerator("A", "12.0-13.0", 1) + enumerator("A", "14.0-", 2)
LARGER = OLD_S + record("14.0-", 12, "int a @0; int b @4; int c @8")
SMALLER = OLD_S + record("14.0-", 4, "int a @0")
NO_TWIN = function("f", "12.0-13.0", suffix="_ptsz") + function("f", "14.0-")


@pytest.fixture
def plan_of(tmp_path, api):
    def make(runtime, overlay="", releases=("12.0", "13.0", "14.0", "14.1"), shape="13.0"):
        api = tmp_path / "src/api"
        api.mkdir(parents=True, exist_ok=True)
        (tmp_path / "include/cuhitch").mkdir(parents=True, exist_ok=True)
        (tmp_path / "include/cuhitch/cuhitch.h").touch()
        heading = "\t".join(["releases", *releases]) + "\n"
        rows = [row("typedef", "cudaError_t", "12.0-", "int"), *runtime.splitlines(keepends=True)]
        known = [text for text in rows if text.split("\t")[2].split("-")[0] in releases]
        (api / "driver.tsv").write_text(heading)
        (api / "nvrtc.tsv").write_text(heading)
        (api / "runtime.tsv").write_text(heading + "".join(known))
        (api / "overlay.txt").write_text(f"{overlay}\nshape runtime {shape}\n")
        return make_plan(tmp_path)

    return make


def header(plan):
    return mirror_headers.emit(HEADER, plan)


@pytest.mark.parametrize(
    ("runtime", "overlay", "complaint"),
    [
        (CHANGED, "", r"14.0-14.1: f differs \(it takes 2 arguments, not 1\)"),
        (CHANGED, "symbol f 14- f", "f does not fit"),
        (CHANGED, "adapter f 14.0 adapt f", "14.1-14.1: f differs"),
        (OLD_F, "", "14.0-14.1: f is gone"),
        (OLD_F + function("g", "14.0-14.0", name="-"), "symbol f 14- g", "14.1-14.1: f is gone"),
        (function("g", "14.0-14.0"), "", "14.1-14.1: g is gone"),
        (NO_TWIN, "", "f_ptsz is gone"),
        (RENAMED, "", "14.0-14.1: f is f_v3, not f"),
        (RENUMBERED, "", "14.0-14.1: A is not 1"),
        (RENUMBERED, "renumbered 14.0 A", "14.1-14.1: A is not 1"),
        (LARGER, "grew S", "struct S has 12 bytes, not 8"),
        (SMALLER, "grew S", "struct S has 4 bytes, not 8"),
        (OLD_S + record("14.0-", 8, "int reserved[2] @0"), "grew S a", "struct S lacks a"),
        (OLD_S + record("14.0-", 8, "int a @0; int b @4"), "", "struct S has b at offset 4"),
        (OLD_S + record("14.0-", 8, "int a @0; int reservedBytes @4"), "", "has reservedBytes at"),
        (function("g", "14.0-14.0") + function("g", "14.1-", "float a"), "", "14.1: g differs"),
        ("", "shape blas 13.0", "'shape blas' names no library"),
        ("", "shape driver 13.1", "'shape driver 13.1' names no release"),
        ("", "shape runtime 12.0", "overlay.txt:2: the shape of runtime is already given"),
    ],
)
def test_fails_on_what_a_later_release_changes(plan_of, runtime, overlay, complaint):
    with pytest.raises(GeneratorError, match=complaint):
        plan_of(runtime, overlay)


@pytest.mark.parametrize(
    ("runtime", "overlay"),
    [
        (CHANGED, "adapter f 14- adapt f"),
        (OLD_F, "unavailable f 14- use g"),
        (OLD_F + function("g", "14.0-", name="-"), "symbol f 14- g"),
        (NO_TWIN, "symbol f 14- f\nunavailable f 14- it has no twin"),
        (RENUMBERED, "renumbered 14- A"),
        (enumerator("A", "12.0-13.0", 1), ""),
        (LARGER, "adapter f 14- adapt f"),
        (SMALLER, "grew S\nadapter f 14- adapt f"),
    ],
)
def test_an_explained_change_leaves_the_header_and_the_lock_alone(plan_of, runtime, overlay):
    before, after = plan_of(runtime, releases=("12.0", "13.0")), plan_of(runtime, overlay)
    assert (header(after), facts(after, ())) == (header(before), facts(before, ()))


def test_what_a_later_release_adds_is_added(plan_of):
    runtime = OLD_S + record("14.0-", 8, "int a @0; int b @4") + function("g", "14.1-")
    runtime += enumerator("A", "12.0-", 1) + enumerator("B", "14.0-", 2)
    runtime += row("constant", "C", "14.0-", 3)
    before, after = plan_of(runtime, releases=("12.0", "13.0")), plan_of(runtime, "grew S")
    assert facts(before, ()) ^ facts(after, ()) == {
        "constant B: 2",
        "constant C: 3",
        "function cuhitch_g: cudaError_t (int)",
        "member struct S.b: int at 4",
    }
    assert [export.since for export in after.exports] == [Version(12, 0), Version(14, 1)]


def test_a_later_function_has_the_shape_of_its_first_release(plan_of):
    runtime = function("g", "14.0-14.0") + function("g", "14.1-", "float a")
    assert "cuhitch_g(int a);" in header(plan_of(runtime, "adapter g 14.1- adapt g"))


def test_a_renamed_symbol_is_an_export_under_its_own_name(plan_of):
    plan = plan_of(RENAMED, "symbol f 14- f_v3")
    assert [(e.function.name, e.name) for e in plan.exports] == [
        ("f", "cuhitch_f"),
        ("f_v3", "cuhitch_f_v3"),
    ]
    assert plan.exports[0].routes[0].symbols == ("f_v3",)


def test_a_new_record_is_laid_out_around_the_frozen_one_that_it_holds(plan_of):
    runtime = LARGER + record("14.0-", 16, "struct S s @0; int n @12", "struct T")
    runtime += function("g", "14.0-", "struct T* t")
    with pytest.raises(GeneratorError, match=r"g differs .*struct T has 16 bytes, not 12"):
        plan_of(runtime, "adapter f 14- adapt f")
    plan = plan_of(runtime, "adapter f 14- adapt f\nadapter g 14- adapt g")
    assert "member struct T.n: int at 8" in facts(plan, ())


def test_an_adapter_gets_the_later_layout(plan_of):
    plan = plan_of(SMALLER, "grew S\nadapter f 14- adapt f")
    assert "namespace hitch::cuda_14_1 {\nstruct S {\n  int a;\n};" in adapters.emit(plan)


@pytest.mark.parametrize("span", ["14-", "14", "14.0-14.1"])
def test_a_range_that_reaches_the_newest_release_covers_those_to_come(plan_of, span):
    tables = slots.emit_tables(plan_of(CHANGED, f"adapter f {span} adapt f"))
    assert "{Slot::cuhitch_f, 14000, 64990, 0, 1," in tables


def test_a_dropped_function_has_both_its_versions(plan_of):
    (export,) = plan_of(function("f", "13.0-13.0"), "unavailable f 14- use g").exports
    assert (export.since, export.removed) == (Version(13, 0), Version(14, 0))


def test_an_unread_minor_counts_as_one_of_its_own_major(plan_of):
    runtime = OLD_F + function("f", "14.1-", "int a, int b")
    with pytest.raises(GeneratorError, match=r"14.0-14.1: f differs"):
        plan_of(runtime, releases=("12.0", "13.0", "14.1"))
