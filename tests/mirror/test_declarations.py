"""Compilers judge our headers and the description against NVIDIA's real headers."""

import re
import sys

import pytest
from built import FROZEN, NVIDIAS_HEADERS, OUR_HEADERS, RELEASES
from probing import answers, includes, questions

from dev.places import ROOT
from dev.process import attempt, run

HEADERS = ["cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "cuda_profiler_api.h", "nvrtc.h"]
WITHOUT_OVERLOADS = [
    "cuda.h",
    "cuda_profiler_api.h",
    "cuda_runtime_api.h",
    "library_types.h",
    "nvrtc.h",
]
INTEROP = ["cudaEGL.h", "cudaGL.h", "cudaProfiler.h", "cuda_egl_interop.h", "cuda_gl_interop.h"]
CORE = ["driver", "runtime", "nvrtc"]
PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"
COMPILERS = ["c++", "x86_64-w64-mingw32-g++-posix", "aarch64-linux-gnu-g++"]
MIXED = "cuhitch's CUDA headers cannot be mixed with NVIDIA's"


@pytest.fixture(scope="module")
def graphics(tmp_path_factory):
    """As little of OpenGL and EGL as NVIDIA's headers need."""
    folder = tmp_path_factory.mktemp("graphics")
    text = "typedef unsigned GLenum, GLuint; typedef int EGLint;\n"
    text += "typedef void *EGLImageKHR, *EGLStreamKHR, *EGLSyncKHR;\n"
    for name in ("GL/gl.h", "EGL/egl.h", "EGL/eglext.h"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return f"-I{folder}"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_size_offset_value_and_prototype_equals_nvidias(plan, compiler, graphics, tmp_path):
    frozen = [plan.libraries[name].shapes[min(plan.libraries[name].shapes)] for name in CORE]
    asked = [pair for api in frozen for pair in questions(api)]
    command, headers = (
        [compiler, graphics, "-includeGL/gl.h", "-DGL_VERSION", "-D__CUDA_RUNTIME_H__"],
        WITHOUT_OVERLOADS + INTEROP,
    )
    ours = answers(
        [*command, *OUR_HEADERS, "-U__CUDA_RUNTIME_H__", "-DCUHITCH_MIRROR_INTERNAL"],
        headers,
        asked,
        tmp_path,
    )
    theirs = answers([*command, *NVIDIAS_HEADERS], headers, asked, tmp_path)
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
def test_each_name_expands_to_the_symbol_that_nvidias_does(plan, options, graphics, tmp_path):
    # With a per-thread stream, this one is inline code in both; overloads.cpp compares that.
    names = {e.function.name for e in plan.exports if e.library.name in CORE} - {"cuGetProcAddress"}
    text = includes(INTEROP) + "@ " + " ".join(sorted(names))

    def expanded(*headers):
        return preprocess(headers, text, tmp_path, graphics, *options).rpartition("@")[2].split()

    theirs = expanded(*NVIDIAS_HEADERS)
    assert len(theirs) == len(names)
    assert expanded(*OUR_HEADERS) == theirs
    assert expanded(*OUR_HEADERS, "-DCUHITCH_MIRROR_RENAMES=1") == [f"cuhitch_{s}" for s in theirs]


@pytest.mark.parametrize("options", [[], [PER_THREAD]])
def test_a_program_refers_to_our_exports_alone(plan, options, tmp_path):
    names = sorted({export.function.name for export in plan.exports})
    headers = [name for row in plan.mirrored.values() for name in row.headers]
    table = f"void (*all[])(void) = {{{', '.join(f'(void (*)(void)){name}' for name in names)}}};"
    (tmp_path / "all.c").write_text(includes(headers) + table)
    run("cc", "-c", *OUR_HEADERS, *options, "all.c", cwd=tmp_path)
    needed = run("nm", "--undefined-only", "--format=just-symbols", tmp_path / "all.o").split()
    assert len(needed) >= len(names) - 2
    assert set(needed) - {export.name for export in plan.exports} == set()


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
    run(
        sys.executable,
        ROOT / "tools/extract.py",
        "--releases",
        RELEASES,
        "--output",
        tmp_path,
        *CORE,
    )
    written = sorted(tmp_path.iterdir())
    assert len(written) == 4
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
