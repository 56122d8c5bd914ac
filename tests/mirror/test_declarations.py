"""Compilers judge our headers and the description against NVIDIA's real headers."""

import re
import sys

import pytest
from built import FROZEN, NVIDIAS_HEADERS, OUR_HEADERS, RELEASES

from dev.places import ROOT
from dev.process import attempt, run
from generator.model import is_nested

HEADERS = ["cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "cuda_profiler_api.h", "nvrtc.h"]
WITHOUT_OVERLOADS = ["cuda.h", "cuda_profiler_api.h", "cuda_runtime_api.h", "library_types.h"]
PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"
COMPILERS = ["c++", "x86_64-w64-mingw32-g++-posix", "aarch64-linux-gnu-g++"]
MIXED = "cuhitch's CUDA headers cannot be mixed with NVIDIA's"


def includes(names):
    return "".join(f"#include <{name}>\n" for name in names)


def members(api, record, prefix=""):
    for member in record.fields:
        if member.name:
            yield prefix + member.name
        if is_nested(member.type.base) and not member.type.dims:
            inner = f"{prefix}{member.name}." if member.name else prefix
            yield from members(api, api.records[member.type.base], inner)


def questions(api):
    """Pairs of "number" or "type", and C++ that gives one."""
    for name, record in api.records.items():
        spelled = name.partition(" .")[2] or name
        if record.header != "-" and not is_nested(spelled):
            yield from [("number", f"sizeof({spelled})"), ("number", f"alignof({spelled})")]
            for member in members(api, record):
                yield "number", f"offsetof({spelled}, {member})"
                yield "type", f"decltype((({spelled}*)0)->{member})"
    yield from (("type", name) for name, alias in api.typedefs.items() if alias.header != "-")
    yield from (("type", f"decltype(&{f.name})") for f in api.functions.values() if f.name)
    for name in api.numbers():
        yield from [("number", name), ("type", f"decltype({name})")]


def answers(compiler, headers, asked, tmp_path):
    """Read from assembly, where a type shows as a mangled name, so that nothing has to run."""
    lines = [includes([*WITHOUT_OVERLOADS, "nvrtc.h"]), "template <class> extern char tag;"]
    for index, (kind, text) in enumerate(asked):
        value = f"(const char*)({text}) + 1" if kind == "number" else f"&tag<{text}>"
        lines.append(f"const char* answer_{index} = {value};")
    source = tmp_path / "probe.cpp"
    source.write_text("\n".join(lines))
    assembly = run(compiler, "-std=c++17", "-w", "-S", "-o-", *headers, source)
    found = dict(
        re.findall(r"^answer_(\d+):\s+\.(?:quad|xword|zero|space)\s+(\S+)", assembly, re.M)
    )
    return {question: found[str(index)] for index, question in enumerate(asked)}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_size_offset_value_and_prototype_equals_nvidias(plan, compiler, tmp_path):
    frozen = [library.shapes[min(library.shapes)] for library in plan.libraries.values()]
    asked = [pair for api in frozen for pair in questions(api)]
    ours = answers(compiler, OUR_HEADERS, asked, tmp_path)
    theirs = answers(compiler, NVIDIAS_HEADERS, asked, tmp_path)
    assert ours["number", "sizeof(struct cudaDeviceProp)"] != ours["number", "sizeof(struct dim3)"]
    assert [question for question in asked if ours[question] != theirs[question]] == []


def preprocess(headers, text, tmp_path, *options):
    source = tmp_path / "source.c"
    source.write_text(includes(HEADERS) + text)
    return run("cc", "-E", "-P", "-w", *headers, *options, source)


def test_no_public_name_of_nvidias_is_missing(tmp_path):
    def names(headers):
        text = preprocess(headers, "", tmp_path) + preprocess(headers, "", tmp_path, "-dM")
        return set(re.findall(r"\b(?:cu(?:da)?[A-Z]|CU|nvrtc|NVRTC|make_)\w+", text))

    theirs = names(NVIDIAS_HEADERS)
    assert len(theirs) > 3000
    assert theirs - names(OUR_HEADERS) == set()


@pytest.mark.parametrize("options", [[], [PER_THREAD]])
def test_each_name_selects_the_symbol_that_nvidias_does(plan, options, tmp_path):
    # With a per-thread stream, this one is inline code in both; overloads.cpp compares that.
    names = sorted({export.function.name for export in plan.exports} - {"cuGetProcAddress"})
    text = "@ " + " ".join(names)
    theirs = preprocess(NVIDIAS_HEADERS, text, tmp_path, *options).rpartition("@")[2].split()
    ours = preprocess(OUR_HEADERS, text, tmp_path, *options).rpartition("@")[2].split()
    assert len(ours) == len(names)
    assert ours == [f"cuhitch_{symbol}" for symbol in theirs]


@pytest.mark.parametrize("theirs", HEADERS)
def test_mixing_is_an_error_unless_nvidias_header_is_skipped_whole(theirs, tmp_path):
    def compile_both(*paths):
        (tmp_path / "mixed.cpp").write_text(includes(paths))
        return attempt("c++", "-E", "-P", *OUR_HEADERS, tmp_path / "mixed.cpp")

    for ours in HEADERS:
        status, output = compile_both(FROZEN / theirs, ours)
        assert status != 0
        assert MIXED in output
        status, output = compile_both(ours, FROZEN / theirs)
        if ours == theirs or (ours, theirs) == ("cuda_runtime.h", "cuda_runtime_api.h"):
            assert (status, output) == compile_both(ours)
        else:
            assert status != 0
            assert MIXED in output


def test_the_description_is_what_the_extractor_writes(tmp_path):
    run(sys.executable, ROOT / "tools/extract.py", "--releases", RELEASES, "--output", tmp_path)
    written = sorted(tmp_path.iterdir())
    assert len(written) == 3
    stale = [p.name for p in written if p.read_text() != (ROOT / "src/api" / p.name).read_text()]
    assert stale == [], "run tools/extract.py"


def test_the_flat_description_is_what_a_compiler_sees(plan, tmp_path):
    flat, checks = plan.flat, []
    for name, record in flat.records.items():
        checks.append(f"sizeof({name}) == {record.size} && alignof({name}) == {record.align}")
        for member in record.fields:
            checks.append(f"offsetof({name}, {member.name}) == {member.offset}")
            checks.append(f"std::is_same_v<decltype((({name}*)0)->{member.name}), {member.type}>")
    for name, function in flat.functions.items():
        checks.append(f"std::is_same_v<decltype({name}), {function.signature.declare('')}>")
    checks += [f"{name} == {value}" for name, value in flat.numbers().items()]
    source = tmp_path / "flat.cpp"
    asserts = "".join(f"static_assert({check});\n" for check in checks)
    source.write_text(includes(["cuhitch/cuhitch.h", "cstddef", "type_traits"]) + asserts)
    run("c++", "-std=c++17", "-fsyntax-only", f"-I{ROOT}/include", source)
    seen = run("cc", "-E", "-P", f"-I{ROOT}/include", ROOT / "include/cuhitch/cuhitch.h")
    described = {*flat.functions, *flat.typedefs, *flat.numbers()}
    assert set(re.findall(r"\b(?:cuhitch|CUHITCH)_\w+", seen)) == described
