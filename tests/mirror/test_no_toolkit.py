"""What host code expects of NVIDIA's headers, on a machine that has only the mirror."""

import re

import pytest
from built import HERE, LINK, NO_TOOLKIT, NVIDIAS_HEADERS, OUR_HEADERS, RELEASES, STRICT

from dev.process import attempt, run

ALONE = [*OUR_HEADERS, *NO_TOOLKIT]
COMPILER = """#include <nvrtc.h>
#include <stdio.h>
int main(int count, const char** words) {
  static char log[1 << 16];
  const char* source = "#include <cuda_fp16.h>\\n__global__ void k(__half* h) { *h = ONE; }";
  nvrtcProgram program;
  if (nvrtcCreateProgram(&program, source, "k.cu", 0, 0, 0)) return 2;
  const nvrtcResult result = nvrtcCompileProgram(program, count - 1, words + 1);
  nvrtcGetProgramLog(program, log);
  return puts(log) < 0 || result != NVRTC_SUCCESS;
}
"""


def test_the_half_types_give_the_bits_that_nvidias_do(tmp_path):
    def output(*options):
        run("c++", "-std=c++17", "-O1", *options, HERE / "halves.cpp", "-o", tmp_path / "halves")
        return run(tmp_path / "halves").splitlines()

    ours = output(*ALONE, *STRICT)
    assert len(ours) > 60
    assert ours == output(*NVIDIAS_HEADERS)


@pytest.mark.parametrize("header", ["cuda_fp16.h", "cuda_bf16.h", "cublas_v2.h", "cuda_runtime.h"])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_header_brings_the_standard_headers_that_nvidias_does(header, language, tmp_path):
    def standard(name, *options):
        (tmp_path / "source").write_text(f"#include <{name}>\n")
        listed = run("cc", f"-x{language}", "-M", *options, tmp_path / "source")
        return set(re.findall(r"/include/(?:c\+\+/\d+/)?(std\w+\.h|string\.h|[a-z]+)\s", listed))

    # The runtime's wheels have no cuBLAS, whose header brings these.
    theirs = ["cuda_fp16.h", "cuda_bf16.h"] if header == "cublas_v2.h" else [header]
    wanted = set().union(*(standard(name, *NVIDIAS_HEADERS) for name in theirs))
    assert wanted - standard(header, *ALONE) == set()
    assert language == "c" or "utility" in wanted


def test_a_program_may_have_its_own_conversions_and_operators_for_halves(tmp_path):
    (tmp_path / "own.cpp").write_text(
        'extern "C" {\n#include <cublas_v2.h>\n#include <cuda_fp16.h>\n}\n'
        "int operator+(const __half&, const __half&);\n"
        'static_assert(!std::is_convertible<float, __half>::value, "");\n'
    )
    without = ["-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__"]
    run("c++", "-std=c++11", "-fsyntax-only", *ALONE, *without, tmp_path / "own.cpp")


def test_device_properties_do_not_pass_to_a_file_that_has_the_layout_of_cuda_12(tmp_path):
    head = "#include <cuda_runtime_api.h>\nint count(const cudaDeviceProp& gpu)"
    (tmp_path / "main.cpp").write_text(head + ";\nint main() { return count({}); }")
    (tmp_path / "count.cpp").write_text(head + " { return gpu.multiProcessorCount; }")

    def link(*headers):
        run("c++", "-c", *headers, "count.cpp", cwd=tmp_path)
        return attempt("c++", *ALONE, "main.cpp", "count.o", cwd=tmp_path)

    assert link(*ALONE, "-DCUHITCH_SOURCE_VERSION=12090") == (0, "")
    status, output = link(f"-I{RELEASES}/12.9/include")
    assert status != 0
    assert "cuhitch_toolkit" in output


@pytest.fixture(scope="module")
def compiler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiler")
    (folder / "compiler.c").write_text(COMPILER)
    run("cc", *ALONE, "compiler.c", *LINK, "-o", "compiler", cwd=folder)
    return folder / "compiler"


@pytest.mark.parametrize(
    ("release", "options"),
    [
        ("11.8", ["-I{}"]),
        ("12.9", ["--include-path={}"]),
        ("12.9", ["-I {}"]),
        ("13.0", ["-I", "{}"]),
        ("13.0", ["-I/of/the/machine/that/built/it"]),
    ],
)
def test_nvrtc_takes_the_include_folder_of_the_build(compiler, tmp_path, release, options):
    mirror = tmp_path / "include"
    mirror.mkdir()
    for folder in OUR_HEADERS:
        for header in HERE.joinpath(folder[2:]).glob("*.h"):
            (mirror / header.name).symlink_to(header)
    nvrtc = next((RELEASES / release / "lib").glob("libnvrtc.so.*"))
    options = [option.format(mirror) for option in options]
    assert run(compiler, *options, "-DONE=1.f", env={"CUHITCH_NVRTC": str(nvrtc)}).strip() == ""
