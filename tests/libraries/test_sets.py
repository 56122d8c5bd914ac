"""Loading, in an environment that holds three majors."""

import json
import sys

import pytest
from built import BUILD, RELEASES

from dev.library_wheels import FOLDER
from dev.places import ROOT
from dev.process import attempt
from dev.ruby import gem_env

VERSIONS = {
    11: {"cublas": "11.11", "cufft": "10.9", "cusparse": "11.7", "cudnn": "8.5"},
    12: {"cublas": "12.4", "cufft": "11.2", "cusparse": "12.3", "cudnn": "9.1"},
    13: {"cublas": "13.1", "cufft": "12.0", "cusparse": "12.6", "cudnn": "9.13"},
}
LOAD_ALL = """
    names = "cusparse", "cudnn", "cufft", "cublas"
    versions = {name: cuhitch.load(name).version for name in names}
    built_with = ctypes.CFUNCTYPE(ctypes.c_size_t)(cuhitch.symbol("cudnn", "cudnnGetCudartVersion"))
    answer(versions, built_with() // 1000, mapped())
"""


def expect_set(major, site, versions, built_with, mapped):
    assert (versions, built_with) == (VERSIONS[major], major)
    # cuBLASLt 11 opens any libnvrtc.so that the system has.
    mapped = [path for path in mapped if major != 11 or "libnvrtc." not in path]
    assert [path for path in mapped if not path.startswith(f"{site.parent}/s")] == []
    names = {path.rpartition("/")[2] for path in mapped}
    assert {name for name in names if "Lt" in name} == {f"libcublasLt.so.{major}"}
    assert {name for name in names if "JitLink" in name} == {f"libnvJitLink.so.{major}"} - {
        "libnvJitLink.so.11"
    }
    assert len([name for name in names if name.startswith("libcudnn_")]) >= 6


@pytest.mark.parametrize("major", VERSIONS)
def test_the_libraries_are_of_the_major_in_use_with_their_own_needs(python, site, major):
    runtime = next(site.glob(f"nvidia/*/lib/libcudart.so.{major}*"))
    expect_set(major, site, *python(LOAD_ALL, CUHITCH_RUNTIME=runtime))


def test_the_driver_limits_the_major(python, site):
    driver = RELEASES / "conda/driver-575/lib/libcuda.so.1"
    versions, built_with, mapped = python(LOAD_ALL, CUHITCH_DRIVER=driver)
    expect_set(12, site, versions, built_with, [path for path in mapped if "libcuda." not in path])


def test_with_no_runtime_the_first_library_sets_the_major(python):
    code = "cuhitch.load('cudnn', major=8); answer(cuhitch.load('cufft').version)"
    assert python(code, CUHITCH_RUNTIME="none") == ["10.9"]


def test_the_manuals_example_calls_cudnn(python):
    example = ROOT / "docs/examples/cudnn_version.py"
    [version] = python(f"""
        import contextlib, runpy
        with contextlib.redirect_stdout(None):
            get_version = runpy.run_path("{example}")["get_version"]
        answer(get_version())
    """)
    assert version // 100 == 913


def test_a_major_is_given_or_its_lack_explained(python):
    lacking, version, other = python("""
        answer(failure(lambda: cuhitch.load("cudnn", major=7)),
               cuhitch.load("cuDNN", major=8).version,
               failure(lambda: cuhitch.load("cudnn", major=9)))
    """)
    assert "no usable cuDNN 7 was found" in lacking
    assert "it is version 8.5, and 7 is asked for" in lacking
    assert version == "8.5"
    assert "cuDNN 8.5 is loaded already" in other


@pytest.mark.parametrize(
    ("held", "library"), [("libnvJitLink.so.12", "cusparse"), ("libcudnn_graph.so.9", "cudnn")]
)
def test_a_copy_in_the_process_that_cannot_serve_is_named_with_the_cure(
    python, older, held, library
):
    code = f"ctypes.CDLL('{held}'); answer(failure(lambda: cuhitch.load('{library}')))"
    [error] = python(code, CUHITCH_CUDA_VERSION=12)
    assert f"the process holds {older / held} already; load " in error


def test_cublas_does_not_run_on_the_cublaslt_of_another_release(python, tmp_path):
    real = next(FOLDER.glob("12/*/nvidia/cublas/lib/libcublasLt.so.12"))
    (tmp_path / "lt.c").write_text(
        "int cublasLtGetProperty(int k, int* v) { *v = k ? 1 : 12; return 0; }"
    )
    other = tmp_path / real.name
    assert attempt("cc", "-shared", "-fPIC", tmp_path / "lt.c", "-o", other)[0] == 0
    code = f"ctypes.CDLL('{real}'); answer(failure(lambda: cuhitch.load('cublas')))"
    [error] = python(code, CUHITCH_CUDA_VERSION=12, CUHITCH_CUBLASLT=other)
    assert "it is 12.4, and its cuBLASLt would be 12.1" in error


def test_a_need_that_is_pinned_to_none_is_not_loaded(python):
    error, mapped = python(
        "answer(failure(lambda: cuhitch.load('cusparse')), mapped())",
        CUHITCH_CUDA_VERSION=12,
        CUHITCH_NVJITLINK="none",
    )
    assert (
        "it needs libnvJitLink.so.12, and no nvJitLink is loaded, because CUHITCH_NVJITLINK"
        in error
    )
    assert mapped == []


def test_a_copy_in_the_process_is_the_one_that_is_used(python):
    held = next(FOLDER.glob("11/*/nvidia/curand/lib/libcurand.so.10"))
    code = f"cuhitch.report(init=False); ctypes.CDLL('{held}'); answer(cuhitch.load('curand').path)"
    assert python(code) == [str(held)]


def test_the_doctor_lists_them_without_loading_and_flags_a_mixed_set(python, site):
    code = "answer(cuhitch.report(init=False), mapped())"
    report, mapped = python(code, CUHITCH_CUDA_VERSION=12)
    cudnn = report["libraries"]["cudnn"]
    assert (cudnn["loaded"], cudnn["version"], cudnn["cuda_major"]) == (False, "9.1", 12)
    assert [path for path in mapped if "cudart" not in path and "nvrtc" not in path] == []
    assert "mixed-set" not in [problem["code"] for problem in report["problems"]]

    report, _ = python(
        code, CUHITCH_CUDA_VERSION=12, CUHITCH_CUFFT=site / "nvidia/cufft/lib/libcufft.so.10"
    )
    [problem] = [problem for problem in report["problems"] if problem["code"] == "mixed-set"]
    assert "CUDA 11 (cuFFT) and CUDA 12 (CUDA runtime, " in problem["message"]


@pytest.mark.parametrize("program", ["command", "python", "ruby"])
def test_each_command_requires_and_locates_a_library(site, program, commands):
    command, env = commands[program]
    env = env | {"CUHITCH_PATH": str(site), "CUHITCH_CUDA_VERSION": "12", "CUHITCH_NCCL": "none"}
    env |= {"CUHITCH_DRIVER": "none", "CUHITCH_NVRTC": "none"}
    path = site / "nvidia/cufft/lib/libcufft.so.11"
    assert attempt(*command, "which", "cuFFT", env=env) == (0, f"{path}\n")
    assert attempt(*command, "which", "nccl", env=env)[0] == 1
    assert attempt(*command, "which", "nothing", env=env)[0] == 2
    assert attempt(*command, "doctor", "--require", "cufft", env=env)[0] == 0
    status, output = attempt(
        *command, "doctor", "--json", "--require=cufft", "--require=nccl", env=env
    )
    report = json.loads(output)
    assert (status, report["unmet_requirements"]) == (1, ["nccl"])
    assert report["libraries"]["cufft"]["loaded"]
    assert "no-library" in [problem["code"] for problem in report["problems"]]


@pytest.fixture(scope="module")
def commands():
    return {
        "command": ([BUILD / "src/command/cuhitch"], {}),
        "python": (
            [sys.executable, "-m", "cuhitch"],
            {"PYTHONPATH": str(BUILD / "src/bindings/python")},
        ),
        "ruby": (["ruby", ROOT / "src/bindings/ruby/exe/cuhitch"], gem_env(BUILD)),
    }


def test_a_program_that_knows_nothing_of_cuhitch_gets_a_set_under_run(site, older, tmp_path):
    code = """if True:
        import ctypes
        for name in "libcudnn.so.9", "libcudnn_ops.so.9", "libcusparse.so.12", "libcublas.so.12":
            ctypes.CDLL(name)
        print(*{line.split()[-1] for line in open("/proc/self/maps")})"""
    env = {
        "PYTHONPATH": f"{BUILD}/src/bindings/python:{site}",
        "LD_LIBRARY_PATH": str(older),
        "CUHITCH_DRIVER": "none",
        "CUHITCH_CUDA_VERSION": "12",
        "CUHITCH_CACHE_DIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "cuhitch", "run", "--", sys.executable, "-c", code]
    status, output = attempt(*command, env=env)
    assert status == 0, output
    mapped = [path for path in output.split() if "/libcu" in path or "/libnv" in path]
    assert len(mapped) >= 6
    assert [path for path in mapped if not path.startswith(f"{site}/")] == []
