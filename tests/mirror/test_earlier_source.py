"""Source that was written for CUDA 11 or 12."""

import re

import pytest
from built import BUILD, HERE, LANGUAGES, LINK, NO_TOOLKIT, OUR_HEADERS, RELEASES, STRICT
from probing import includes

from dev.places import ROOT
from dev.process import attempt, run
from generator.model import Version

CORE = ["driver", "runtime", "nvrtc"]
HEADERS = ["cuda.h", "cuda_runtime_api.h", "cuda_profiler_api.h", "nvrtc.h", "library_types.h"]
EARLIER = [Version(11, 8), Version(12, 1), Version(12, 4), Version(12, 9)]
PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"
AS_FOR_MSVC = "-DCUHITCH_MIRROR_RENAMES=1"
OLD_CALLS = [
    "0 cuCtxCreate_v2(4, 1)",
    "0 cuCtxCreate_v2(4, 1)",
    "0 cudaMemAdvise(16, 8, 3, -1)",
    "0 cudaMemPrefetchAsync(16, 8, 1, 5)",
    "0 cuMemPrefetchAsync(16, 8, -1, 5)",
    "500 cuGetProcAddress(11030, 0)",
]


def flag(release):
    return f"-DCUHITCH_SOURCE_VERSION={release.number}"


def functions_of(plan, release):
    libraries = (plan.libraries[name] for name in CORE)
    apis = (library.releases[library.release_for(release)] for library in libraries)
    every = (function for api in apis for function in api.functions.values())
    return [
        f for f in every if f.header in HEADERS and f.name and f.name not in plan.overlay.retired
    ]


def check_syntax(compiler, text, tmp_path, *options):
    (tmp_path / "source").write_text(text)
    return attempt(
        *compiler,
        "-fsyntax-only",
        *STRICT,
        *OUR_HEADERS,
        *NO_TOOLKIT,
        *options,
        tmp_path / "source",
    )


@pytest.mark.parametrize("release", EARLIER, ids=str)
@pytest.mark.parametrize("options", [[], [PER_THREAD, AS_FOR_MSVC]])
def test_the_flag_gives_every_prototype_of_that_release(plan, release, options, tmp_path):
    functions = functions_of(plan, release)
    assert len(functions) > 600
    lines = [f"{f.signature.declare(f'(*pointer_{f.name})')} = {f.name};\n" for f in functions]
    text = includes(HEADERS) + "".join(lines)
    assert check_syntax(LANGUAGES[0], text, tmp_path, flag(release), *options) == (0, "")


@pytest.mark.parametrize("compiler", LANGUAGES)
@pytest.mark.parametrize("options", [[], [PER_THREAD], [AS_FOR_MSVC]])
def test_without_the_flag_a_call_of_any_release_compiles(plan, compiler, options, tmp_path):
    calls = set()
    for release in [*EARLIER, max(plan.libraries["driver"].releases)]:
        for function in functions_of(plan, release):
            params = function.signature.params
            fewest = sum(not p.default for p in params) if "c++" in compiler else len(params)
            for count in range(fewest, len(params) + 1):
                call = f"{function.name}({', '.join(param.name for param in params[:count])})"
                unused = "".join(f"(void){param.name}; " for param in params[count:])
                calls.add(f"{function.signature.declare('call_@')} {{ {unused}return {call}; }}\n")
    text = "".join(call.replace("@", str(index)) for index, call in enumerate(sorted(calls)))
    text = includes([*HEADERS, "cuda_runtime.h"]) + text
    assert check_syntax(compiler, text, tmp_path, *options) == (0, "")


@pytest.mark.parametrize("release", EARLIER, ids=str)
def test_no_name_of_that_release_is_missing_or_silently_gone(plan, release, tmp_path):
    def names(*options):
        (tmp_path / "source.c").write_text(
            includes([*HEADERS[:3], "cudaTypedefs.h", "library_types.h"])
        )
        command = ["cc", "-E", "-P", "-w", *options, *NO_TOOLKIT, tmp_path / "source.c"]
        text = re.sub(r"\([^()]*\)(?=;)", "", run(*command)) + run(*command, "-dM")
        return set(re.findall(r"\b(?:PFN_)?(?:cu(?:da)?[A-Z]|CU)\w+", text))

    theirs = names(f"-I{RELEASES}/{release}/include")
    assert len(theirs) > 2500
    # Tags and macros of NVIDIA's own use.
    internal = re.compile(r"\w+_(enum|union|ptsz|ptds)|CUDARTAPI\w*|CUDA_DEPRECATED")
    missing = theirs - names(*OUR_HEADERS, flag(release)) - set(plan.overlay.retired)
    assert {name for name in missing if not internal.fullmatch(name)} == set()


@pytest.mark.parametrize("compiler", LANGUAGES)
@pytest.mark.parametrize("naming", [[], [AS_FOR_MSVC]])
@pytest.mark.parametrize(
    ("options", "last_lines"),
    [
        ([], ["0 cuCtxCreate_v2(4, 1)", "0 cudaMemAdvise(16, 8, 3, 1)"]),
        ([flag(EARLIER[0])], ["0 cuMemAdvise(16, 8, 5, 1)", "11080 11080 1013 1020"]),
    ],
)
def test_an_old_call_reaches_the_library_with_its_meaning(
    compiler, naming, options, last_lines, tmp_path
):
    options = [*STRICT, *OUR_HEADERS, f"-I{ROOT}/include", *naming, *options]
    run(*compiler, *options, HERE / "earlier_calls.c", "-xnone", *LINK, "-o", tmp_path / "calls")
    fakes = BUILD / "tests/fakes/recording"
    env = {
        "CUHITCH_DRIVER": str(fakes / "librecording_driver.so.11.4.1"),
        "CUHITCH_RUNTIME": str(fakes / "libcudart.so.11.8.1"),
    }
    assert run(tmp_path / "calls", env=env).splitlines() == OLD_CALLS + last_lines


def test_a_call_that_fits_both_forms_keeps_todays_meaning(tmp_path):
    text = """#include <cuda_runtime_api.h>
    #include <cstdio>
    extern "C" cudaError_t cuhitch_cudaStreamUpdateCaptureDependencies(
        cudaStream_t, cudaGraphNode_t*, const cudaGraphEdgeData*, size_t count, unsigned flags) {
      std::printf("%zu %u\\n", count, flags);
      return cudaSuccess;
    }
    int main() {
      size_t count = 3;
      cudaStreamUpdateCaptureDependencies(0, NULL, NULL, 1U);
      cudaStreamUpdateCaptureDependencies(0, NULL, count, 1U);
      cudaStreamUpdateCaptureDependencies(0, NULL, count);
    }"""
    text = text.replace("int main", '#pragma GCC diagnostic ignored "-Wconversion-null"\nint main')
    (tmp_path / "both.cpp").write_text(text)
    run("c++", *OUR_HEADERS, "both.cpp", "-o", "both", cwd=tmp_path)
    assert run(tmp_path / "both").splitlines() == ["1 0", "3 1", "3 0"]


def test_the_headers_of_c_can_be_included_with_c_linkage(tmp_path):
    text = f'extern "C" {{\n{includes([*HEADERS, "cublas_v2.h"])}}}\n'
    assert check_syntax(LANGUAGES[1], text, tmp_path) == (0, "")


def test_the_struct_of_properties_has_one_layout_in_every_file(tmp_path):
    text = "#include <cuda_runtime_api.h>\nstatic_assert(sizeof(cudaDeviceProp) == 1008 && "
    text += 'offsetof(cudaDeviceProp, multiProcessorCount) == 384, "");'
    for options in ([], [flag(EARLIER[0])]):
        assert check_syntax(LANGUAGES[1], text, tmp_path, *options) == (0, "")


@pytest.mark.parametrize("compiler", LANGUAGES)
@pytest.mark.parametrize(
    ("text", "option", "complaint"),
    [
        ("int f(void) { return cudaUnbindTexture(0); }", "-w", "use a texture object"),
        ("const struct textureReference* texture;", flag(EARLIER[0]), "use a texture object"),
        ("", "-DCUHITCH_SOURCE_VERSION=12", "such as 12040 for 12.4"),
        ("", "-DCUHITCH_SOURCE_VERSION=", "such as 12040 for 12.4"),
        ("", "-D__CUDACC__", "not for nvcc: build with `cuhitch toolkit"),
        ("#include <cusparse.h>", "-w", "put a toolkit's headers on the path after"),
    ],
)
def test_what_cannot_be_served_does_not_compile_and_says_why(
    compiler, text, option, complaint, tmp_path
):
    status, output = check_syntax(
        compiler, f"#include <cuda_runtime.h>\n{text}\n", tmp_path, option
    )
    assert status != 0
    assert complaint in output


@pytest.mark.parametrize(
    ("driver", "given"), [("driver-575", "1 1 0 0"), ("driver-595", "1 1 1 0")]
)
def test_a_real_driver_answers_a_lookup_at_the_headers_version(driver, given, tmp_path):
    text = """#include <cuda.h>
    #include <stdio.h>
    int main(void) {
      const char* names[] = {"cuMemAlloc", "cuCtxCreate", "cuCtxGetDevice", "cuGraphAddNode"};
      for (int i = 0; i < 4; ++i) {
        void* function = NULL;
        if (cuGetProcAddress(names[i], &function, CUDA_VERSION, 0, NULL)) return 1;
        printf("%d ", function != NULL);
      }
    }"""
    (tmp_path / "lookup.c").write_text(text)
    run("cc", *OUR_HEADERS, "lookup.c", *LINK, "-o", "lookup", cwd=tmp_path)
    env = {"CUHITCH_DRIVER": str(RELEASES / "conda" / driver / "lib/libcuda.so.1")}
    assert run(tmp_path / "lookup", env=env).strip() == given
