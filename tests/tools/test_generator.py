import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from dev.places import ROOT
from generator.emitters import adapters, earlier_sizes, reference_page, slots, versions_page
from generator.model import GeneratorError, Version
from generator.plan import make_plan

RELEASES = "releases\t11.8\t12.0\t13.0\n"
STATUS = "typedef\tcudaError_t\t11.8-\th\tint\n"


def function(symbol, span, params, name=None, suffix="-"):
    return f"function\t{symbol}\t{span}\th\t{name or symbol}\t{suffix}\tcudaError_t\t{params}\n"


def record(span, size, members):
    return f"record\tstruct S\t{span}\th\t{size}\t4\t{members}\n"


TAKES_S = function("f", "11.8-", "struct S* s")
NEW_ARGUMENT = function("f", "11.8-12.0", "int a") + function("f", "13.0-", "int a, int b")


@pytest.fixture
def plan_of(tmp_path, api):
    def make(runtime, overlay="", flat=""):
        include = tmp_path / "include/cuhitch"
        include.mkdir(parents=True, exist_ok=True)
        (api / "driver.tsv").write_text(RELEASES)
        (api / "nvrtc.tsv").write_text(RELEASES)
        (api / "runtime.tsv").write_text(RELEASES + STATUS + runtime)
        (api / "overlay.txt").write_text(overlay)
        (include / "cuhitch.h").write_text(flat)
        return make_plan(tmp_path)

    return make


@pytest.mark.parametrize(
    ("runtime", "complaint"),
    [
        (NEW_ARGUMENT, r"runtime 11.0-12.0: f differs \(it takes 1 arguments, not 2\)"),
        (function("f", "11.8-12.0", "int a") + function("f", "13.0-", "size_t a"), "int is not"),
        (function("f", "11.8-12.0", "int* a") + function("f", "13.0-", "float* a"), "argument 1"),
        (
            function("f", "11.8-12.0", "void (*a)(int)") + function("f", "13.0-", "void (*a)()"),
            "argument 1: it takes 1 arguments, not 0",
        ),
        (
            function("f", "11.8-12.0", "int a") + function("f_v2", "13.0-", "int a", name="f"),
            "f is f, not f_v2",
        ),
        (
            TAKES_S + record("11.8-12.0", 4, "int a @0") + record("13.0-", 8, "int a @0; int b @4"),
            "struct S has 4 bytes, not 8",
        ),
        (
            TAKES_S
            + record("11.8-12.0", 8, "int a @0; int reserved @4")
            + record("13.0-", 8, "int a @0; int b @4"),
            "struct S lacks b",
        ),
        (
            "enumerator\tA\t11.8-11.8\th\tenum E\t1\nenumerator\tA\t12.0-\th\tenum E\t2\n",
            "11.8-11.8: A is not 2",
        ),
    ],
)
def test_fails_on_a_difference_that_the_overlay_does_not_explain(plan_of, runtime, complaint):
    with pytest.raises(GeneratorError, match=complaint):
        plan_of(runtime)


@pytest.mark.parametrize(
    ("overlay", "complaint"),
    [
        ("unavailable f 11 no way", "12.0-12.0: f differs"),
        ("symbol f 11-12 f", "overlay.txt:1: f does not fit"),
        ("adapter f 11-13 adapt f", "overlay.txt:1: f does not fit"),
        ("adapter f 11-12 adapt g", "no version in that range declares g"),
        ("unavailable g 11-12 no way", "the mirror has no function g"),
        ("grew T", "'grew T' names no record"),
        ("since 11.2 g", "'since' names no symbol g"),
        ("\nsymbol f eleven f", "overlay.txt:2: cannot read"),
        ("unavailable f 11-12", "overlay.txt:1: cannot read"),
    ],
)
def test_fails_on_a_wrong_explanation(plan_of, overlay, complaint):
    with pytest.raises(GeneratorError, match=complaint):
        plan_of(NEW_ARGUMENT, overlay)


def test_grew_covers_new_members_but_not_moved_ones(plan_of):
    old = TAKES_S + record("11.8-12.0", 4, "int a @0")
    (export,) = plan_of(old + record("13.0-", 8, "int a @0; int b @4"), "grew S").exports
    assert export.since == Version(11, 0)
    with pytest.raises(GeneratorError, match="struct S has a at offset 0"):
        plan_of(old + record("13.0-", 8, "int b @0; int a @4"), "grew S")


def test_since_dates_a_function_between_the_headers(plan_of):
    runtime = function("f", "11.8-", "int a") + function("g", "12.0-", "int a")
    exports = plan_of(runtime, "since 11.2 f").exports
    assert [export.since for export in exports] == [Version(11, 2), Version(12, 0)]


def test_an_adapter_gets_the_old_layout_and_the_per_thread_symbol(plan_of):
    runtime = function("f", "11.8-", "struct S* s", suffix="_ptsz")
    runtime += record("11.8-12.0", 4, "int a @0") + record("13.0-", 8, "int b @0; int a @4")
    plan = plan_of(runtime, "adapter f 11-12 adapt f")
    assert [export.routes[0].symbols for export in plan.exports] == [("f",), ("f_ptsz",)]
    assert "namespace hitch::cuda_12_0 {\nstruct S {\n  int a;\n};" in adapters.emit(plan)
    assert "{Slot::cuhitch_f_ptsz, 0, 12990, 1, 1," in slots.emit_tables(plan)


def test_names_a_flat_declaration_that_it_cannot_describe(plan_of):
    with pytest.raises(GeneratorError, match=r"cuhitch.h: cannot describe 'enum \{ A = 1 << 2 \}'"):
        plan_of("", flat="enum { A = 1 << 2 };")


def test_the_generated_pages_are_current():
    plan = make_plan(ROOT)
    for name, emitter in [("cuda-versions", versions_page), ("reference", reference_page)]:
        is_current = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8") == emitter.emit(plan)
        assert is_current, f"run tools/generate.py docs/{name}.md"


@dataclass
class Tree:
    root: Path

    def lock(self, *options):
        command = [sys.executable, ROOT / "tools/lock_abi.py", "--root", self.root, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.returncode == 0) == (done.stderr == "")
        return done.stderr

    def declare(self, text):
        (self.root / "include/cuhitch/cuhitch.h").write_text(text)

    def version(self):
        return int((self.root / "src/api/abi_version.txt").read_text())


FLAT = """enum { A = 1 };
typedef struct s { uint32_t struct_size; int32_t a; } s;
CUHITCH_API int32_t f(s* value);
"""


@pytest.fixture
def locked(plan_of, tmp_path):
    plan_of(function("g", "11.8-", "int a"), flat=FLAT)
    (tmp_path / "src/api/abi.lock").touch()
    (tmp_path / "src/api/abi_version.txt").write_text("1\n")
    assert Tree(tmp_path).lock("--rewrite") == ""
    return Tree(tmp_path)


def test_the_abi_lock_is_current():
    assert Tree(ROOT).lock("--check") == ""


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("A = 1", "A = 2", "constant A: 1"),
        ("int32_t a;", "int32_t b; int32_t a;", "member struct s.a: int32_t at 4"),
        ("int32_t a;", "", "struct_size of s: 8, with 2 members"),
        ("s* value", "s* value, int32_t more", "function f: int32_t (s*)"),
        ("f(", "h(", "function f: int32_t (s*)"),
    ],
)
def test_the_abi_lock_refuses_a_change(locked, old, new, lost):
    before = (locked.root / "src/api/abi.lock").read_text()
    locked.declare(FLAT.replace(old, new))
    assert lost in locked.lock("--check")
    assert lost in locked.lock()
    assert (locked.root / "src/api/abi.lock").read_text() == before


def test_the_abi_lock_grows_and_raises_the_version(locked):
    locked.declare(FLAT.replace("int32_t a;", "int32_t a; int32_t b;"))
    assert "member struct s.b: int32_t at 8" in locked.lock("--check")
    assert (locked.lock(), locked.version()) == ("", 2)
    assert (locked.lock("--check"), locked.lock(), locked.version()) == ("", "", 2)


PADDED = "typedef struct p { uint32_t struct_size; uint64_t a; int32_t b; } p;"


@pytest.mark.parametrize("neighbour", ["struct_size;", "b;"])
def test_the_abi_lock_refuses_a_member_in_padding(locked, neighbour):
    locked.declare(FLAT + PADDED)
    assert locked.lock() == ""
    locked.declare(FLAT + PADDED.replace(neighbour, f"{neighbour} int32_t c;"))
    assert "struct_size of p: 24, with 3 members" in locked.lock()
    locked.declare(FLAT + PADDED.replace("b;", "b; uint64_t c;"))
    assert locked.lock() == ""


def test_the_library_is_told_every_earlier_size_of_a_struct(locked):
    assert "<s>" not in earlier_sizes.emit(make_plan(locked.root))
    for added, option in (("int32_t b;", []), ("int32_t b; int32_t c;", ["--rewrite"])):
        locked.declare(FLAT.replace("int32_t a;", f"int32_t a; {added}"))
        assert locked.lock(*option) == ""
    assert "index_sequence<8, 12> earlier_sizes<s>" in earlier_sizes.emit(make_plan(locked.root))


def test_the_command_fails_and_writes_nothing_when_a_real_line_is_missing(tmp_path):
    for folder in ("src/api", "include"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    overlay = tmp_path / "src/api/overlay.txt"
    lines = overlay.read_text().splitlines()
    overlay.write_text("\n".join(line for line in lines if " cudaGetDeviceProperties " not in line))
    command = [sys.executable, ROOT / "tools/generate.py", "--root", tmp_path, tmp_path / "cuda.h"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "cudaGetDeviceProperties differs (argument 1: struct cudaDeviceProp has" in done.stderr
    assert not (tmp_path / "cuda.h").exists()
