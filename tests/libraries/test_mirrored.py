"""The mirror of cuBLAS, cuFFT, cuRAND, NVML and nvJitLink against NVIDIA's files."""

import re
import shutil
import sys

import pytest
from built import FROZEN, LANGUAGES, LINK, NO_TOOLKIT, OUR_HEADERS, RELEASES, STRICT
from probing import answers, includes, questions

from dev.library_wheels import FOLDER
from dev.places import ROOT
from dev.process import run
from extract import wheel_headers
from generator.model import Version

FIVE = ["nvml", "nvjitlink", "cublaslt", "cublas", "cufft", "curand"]
FILES = [
    *(
        (name, f"{major}/*/nvidia/*/lib/{stem}.so.*")
        for major in (11, 12, 13)
        for name, stem in (
            ("cublas", "libcublas"),
            ("cublaslt", "libcublasLt"),
            ("cufft", "libcufft"),
            ("curand", "libcurand"),
        )
    ),
    *(("nvjitlink", f"{folder}/*/nvidia/*/lib/libnvJitLink.so.*") for folder in ("older", 12, 13)),
    *(("nvml", f"nvml-stub-{release}/lib/libnvidia-ml.so") for release in ("12.1", "12.9", "13.1")),
]
# NVIDIA's headers declare these, and its files for x86-64 lack them.
NEVER_EXPORTED = {
    "curandGenerateBinomial",
    "curandGenerateBinomialMethod",
    "cublasLtDisableCpuInstructionsSetMask",
}
BESIDE = [
    "cuda_fp16.h",
    "cuda_bf16.h",
    "cuda_fp8.h",
    "cusparse.h",
    "cudnn.h",
    "curand_kernel.h",
    "cufftw.h",
    "nvblas.h",
]


@pytest.mark.parametrize(("library", "pattern"), FILES)
def test_every_slot_of_a_release_resolves(python, plan, library, pattern):
    path = next(FOLDER.glob(pattern))
    exports = [export for export in plan.exports if export.library.name == library]
    code = f"""
        names = {[export.symbol for export in exports]}
        answer(cuhitch.load("{library}").version, [*filter(cuhitch.has_function, names)])
    """
    version, present = python(code, **{f"CUHITCH_{library.upper()}": path})
    version = Version.parse(path.parents[1].name[-4:] if library == "nvml" else version)
    described = {export.symbol for export in exports if export.is_available(version)}
    assert len(described) > 12
    assert described - set(present) - NEVER_EXPORTED == set()


@pytest.mark.parametrize("library", FIVE)
def test_every_size_offset_value_and_prototype_equals_nvidias(plan, library, tmp_path):
    row, shapes = plan.mirrored[library], plan.libraries[library].shapes
    # Some functions are overloaded, and a constant that was an expression keeps only its value.
    overloaded = re.compile(
        r"decltype\((&cublas(Gemm\w*Ex|.etEmulationStrategy)|\w+)\)|.*__half|.*bfloat"
    )
    asked = [pair for pair in questions(shapes[min(shapes)]) if not overloaded.fullmatch(pair[1])]
    include = wheel_headers(row, RELEASES)[min(shapes)]
    ours = answers(["c++", *OUR_HEADERS, *NO_TOOLKIT], row.headers, asked, tmp_path)
    options = [
        f"-I{include}",
        f"-I{FROZEN}",
        f"-I{FROZEN}/cccl",
        *(f"-D{name}" for name in row.defines),
    ]
    theirs = answers(["c++", *options], row.headers, asked, tmp_path)
    assert len(asked) > 30
    assert [question for question in asked if ours[question] != theirs[question]] == []


def test_the_description_is_what_the_extractor_writes(tmp_path):
    names = ["nvjitlink", "cufft", "curand"]
    run(
        sys.executable,
        ROOT / "tools/extract.py",
        "--releases",
        RELEASES,
        "--output",
        tmp_path,
        *names,
    )
    for name in names:
        assert (tmp_path / f"{name}.tsv").read_text() == (ROOT / f"src/api/{name}.tsv").read_text()


@pytest.mark.parametrize("compiler", LANGUAGES)
def test_one_program_starts_with_no_cublas_and_runs_on_each_major(compiler, site, tmp_path):
    source = ROOT / "docs/examples/mirror/blas_version.c"
    options = [*STRICT, *OUR_HEADERS, *NO_TOOLKIT, f"-I{ROOT}/include"]
    run(*compiler, *options, source, "-xnone", *LINK, "-o", tmp_path / "program")
    env = {"CUHITCH_DRIVER": "none", "CUHITCH_PATH": str(site)}
    said = run(tmp_path / "program", env=env | {"CUHITCH_CUBLAS": "none"})
    assert re.match(
        r"CUBLAS_STATUS_NOT_INITIALIZED: cublasGetProperty: .*CUHITCH_CUBLAS says", said
    )
    for major in ("11", "12", "13"):
        assert (
            run(tmp_path / "program", env=env | {"CUHITCH_CUDA_VERSION": major})
            == f"cuBLAS {major}\n"
        )


def test_raw_gives_a_librarys_own_status_with_its_name(python):
    code = """
        from cuhitch import raw
        try: raw.check(raw.cufftGetProperty(99, ctypes.byref(ctypes.c_int())))
        except cuhitch.Error as error: own = [error.domain, error.name]
        try: raw.check(raw.nvmlInit())
        except cuhitch.NotAvailableError as error: absent = [error.domain, error.name]
        answer(own, absent, raw.nvmlErrorString(raw.NVML_ERROR_TIMEOUT).decode())
    """
    own, absent, text = python(code, CUHITCH_NVML="none")
    assert own == ["cufft", "CUFFT_INVALID_TYPE"]
    assert (absent, text) == (["nvml", "NVML_ERROR_LIBRARY_NOT_FOUND"], "timeout")


@pytest.mark.parametrize(("major", "release"), [(11, "11.8"), (12, "12.9"), (13, "13.0")])
def test_nvidias_other_headers_work_beside_ours_in_any_order(scratch, major, release, tmp_path):
    toolkit = scratch / f"toolkit-{major}/include"
    for folder in [RELEASES / release / "include", *FOLDER.glob(f"{major}/*/nvidia/*/include")]:
        shutil.copytree(folder, toolkit, dirs_exist_ok=True)
    ours = ["cuda_runtime.h", "cuda.h", "cublas_v2.h", "cufft.h", "curand.h"]
    command = [
        "c++",
        "-std=c++17",
        "-c",
        "-Werror",
        "-DNDEBUG",
        *OUR_HEADERS,
        f"-I{toolkit}",
        f"-I{toolkit}/cccl",
        *NO_TOOLKIT,
    ]
    for headers in [*([name, *ours] for name in BESIDE), [*ours, *BESIDE]]:
        (tmp_path / "both.cpp").write_text(
            includes(headers) + "int f() { return cudaFree(0) + sizeof(__half); }"
        )
        run(*command, "both.cpp", cwd=tmp_path)
        assert (
            run("nm", "--undefined-only", "--format=just-symbols", tmp_path / "both.o")
            == "cuhitch_cudaFree\n"
        )
