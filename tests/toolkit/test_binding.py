"""What a program's calls are bound to, and what they give when there is nothing."""

import os
import shutil
import sys
from pathlib import Path

import pytest

LIBRARIES = ("-lcusparse", "-lcublas", "-lcudnn", "-lcupti", "-lnppc", "-pthread")
SONAMES = (
    "libcusparse.so.12",
    "libcublas.so.12",
    "libcudnn.so.9",
    "libcupti.so.12",
    "libnppc.so.12",
)


@pytest.fixture(scope="module")
def fakes(shared_shop):
    return {soname.split(".")[0][3:]: shared_shop.fake("fakes", soname) for soname in SONAMES}


@pytest.fixture(scope="module")
def root(shared_shop, releases, fakes):
    added = fakes["cudnn"].parent
    return shared_shop.root("a root's name", "--from", releases / "12.9", "--add", added)


@pytest.fixture(scope="module")
def calls(shared_shop, root):
    return shared_shop.program(root, "calls.c", *LIBRARIES, name="calls")


def call(shop, program, task, **variables):
    """What the program printed, and its last error."""
    return shop.run(program, task, **variables).split("\n")[:2]


def test_an_absent_library_fails_in_its_own_way_and_says_what_to_install(shop, calls):
    printed, error = call(shop, calls, "sparse")
    assert printed.startswith("1 0 libcusparse.so.12 cannot be used")
    assert "pip install nvidia-cusparse-cu12" in printed
    assert "needs libcusparse.so.12" in error


def test_functions_that_give_no_status_give_something_safe_to_use(shop, calls):
    assert (
        call(shop, calls, "kinds", CUHITCH_NPPC="none")[0] == "1001|0|libcudnn.so|15|libcupti.so|0"
    )


def test_a_sum_that_could_not_be_made_is_no_number(shop, calls):
    assert call(shop, calls, "sum")[0].endswith("nan")
    assert call(shop, calls, "sum", CUHITCH_CUBLAS="")[0] == "3"


def test_cudnn_8_has_codes_of_its_own(shop, releases, fakes):
    added = ["--add", shop.fake("old", "libcudnn.so.8").parent, "--add", fakes["cudnn"].parent]
    root = shop.root("root", "--from", releases / "12.9", *added)
    assert call(shop, shop.program(root, "calls.c", *LIBRARIES), "kinds")[0].startswith("1|0|")


def test_the_roots_own_libraries_serve_where_the_program_was_built(shop, calls):
    assert call(shop, calls, "sparse", CUHITCH_CUSPARSE="") == ["0 12 success", ""]


def test_first_calls_from_many_threads_keep_every_argument(shop, calls, fakes):
    assert call(shop, calls, "threads", CUHITCH_CUSPARSE=fakes["cusparse"])[0] == "285285 " * 16


def test_a_first_call_from_a_constructor(shop, root, fakes):
    program = shop.program(root, "calls.c", "-DFROM_A_CONSTRUCTOR", *LIBRARIES)
    assert call(shop, program, "early", CUHITCH_CUSPARSE=fakes["cusparse"])[0] == "12"


# The second stands for a static copy of cuhitch, which a program may export.
@pytest.mark.parametrize("other", [[], ["-Wl,--defsym=cuhitch_loader_lock=main"]])
def test_a_first_call_beside_a_constructor_that_dlopen_runs(shop, root, other):
    plugin = shop.program(root, "plugin.c", "-shared", "-fPIC", "-lcusparse", name="plugin.so")
    race = shop.program(root, "race.c", "-rdynamic", "-pthread", "-lcudnn", *other)
    assert (
        shop.run(race, plugin, CUHITCH_CUDNN="", CUHITCH_CUSPARSE="", CUHITCH_CUDA_VERSION="12")
        == "9 12\n"
    )


def test_a_library_outside_the_mirror_is_bound_only_under_its_soname(shop, calls):
    printed, error = call(
        shop, calls, "sparse", CUHITCH_CUSPARSE=shop.fake("old", "libcusparse.so.11")
    )
    assert printed.startswith("1 0 ")
    assert "it is version 11, and 12 is asked for" in error


def test_an_absent_function_fails_alone(shop, calls):
    older = shop.fake("old", "libcusparse.so.12", "-DLACKS_A_FUNCTION")
    printed, error = call(shop, calls, "late", CUHITCH_CUSPARSE=older)
    assert printed == "10"
    assert error.startswith("cusparseLateArrival: this cuSPARSE lacks it")


def test_another_major_serves_only_the_described_calls(shop, calls, fakes):
    assert call(shop, calls, "blas", CUHITCH_CUBLAS=fakes["cublas"])[0] == "0 12 0"
    printed, error = call(shop, calls, "blas", CUHITCH_CUBLAS=shop.fake("new", "libcublas.so.13"))
    assert printed == "0 13 15"
    assert error.startswith("cublasUndeclared: the program was built for libcublas.so.12")


@pytest.mark.parametrize("release", ["11.8", "12.9"])
@pytest.mark.parametrize("stream", ["-DLEGACY", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"])
def test_earlier_layouts_are_adapted_to_a_later_cudart(shop, releases, release, stream):
    later = shop.fake("later", "libcudart.so.13", f"-I{releases}/13.0/include")
    root = shop.root("root", "--from", releases / release)
    program = shop.program(root, "earlier.c", stream, "-lcudart")
    adapted, dropped = shop.run(program, CUHITCH_RUNTIME=later).splitlines()
    assert adapted == "0 133 1981 1024 1 7 7"
    assert dropped.startswith("302 302 cudaLaunchCooperativeKernelMultiDevice: ")


@pytest.fixture(scope="module")
def with_kernels(shared_shop, roots):
    """Built by nvcc 12.9 and shipped, so it does not see the root's own cudart."""
    program = shared_shop.folder / "shipped/kernel"
    program.parent.mkdir()
    shutil.copy(roots["conda"] / "lib64/libcuhitch.so.1", program.parent)
    source = Path(__file__).parent / "programs/kernel.cu"
    shared_shop.run(roots["conda"] / "bin/nvcc", source, "-cudart=shared", "-lcuda", "-o", program)
    return program


@pytest.fixture(scope="module")
def driver():
    return Path(os.environ["CUHITCH_TEST_BUILD"]) / "tests/fakes/libfake_driver.so"


def test_nothing_seems_to_work_if_the_kernels_could_not_be_registered(
    shop, with_kernels, releases, driver
):
    for cudart in ("builtin", releases / "11.8/lib/libcudart.so.11.0"):
        printed = shop.run(with_kernels, CUHITCH_RUNTIME=cudart, CUHITCH_DRIVER=driver)
        assert printed.startswith("not cudaDeviceSynchronize() == cudaSuccess: __cudaRegister")
        assert "needs NVIDIA's cudart" in printed


def test_kernels_take_a_later_cudart_before_the_built_in_runtime(
    shop, with_kernels, releases, driver
):
    places = {"CUHITCH_RUNTIME": "", "CUHITCH_DRIVER": driver, "CUHITCH_PATH": releases / "13.0"}
    done = shop.attempt(with_kernels, CUHITCH_LOG="search", **places)
    assert "runtime: chose " in done.stderr
    assert "needs NVIDIA's cudart" not in done.stdout


def test_host_code_on_nvidias_headers_runs_on_the_built_in_runtime(shop, root, driver):
    program = shop.program(root, "count.c", "-lcudart", "-lcuda")
    printed = shop.run(program, CUHITCH_RUNTIME="builtin", CUHITCH_DRIVER=driver)
    assert printed == "12090 0 cudaSuccess\n"


def test_a_shared_library_keeps_nvidias_names_to_itself(shop, root, fakes):
    plugin = shop.program(root, "plugin.c", "-shared", "-fPIC", "-lcusparse", name="plugin.so")
    assert "cusparse" not in shop.run("nm", "--dynamic", plugin)
    older = shop.fake("old", "libcusparse.so.11")
    load = f"from ctypes import *; CDLL('{older}', RTLD_GLOBAL); plugin = CDLL('{plugin}')"
    code = f"{load}; print(c_int.in_dll(plugin, 'plugin_major').value)"
    assert shop.run(sys.executable, "-c", code, CUHITCH_CUSPARSE="") == "12\n"


@pytest.mark.parametrize("place", ["bin", "bin/lib", "lib", "lib64"])
def test_one_file_is_shipped_and_without_it_the_program_still_starts(shop, releases, fakes, place):
    root = shop.root("root", "--from", releases / "12.9", "--add", fakes["cudnn"].parent)
    (shop.folder / "bin/lib").mkdir(parents=True)
    program = shop.program(root, "calls.c", *LIBRARIES, name="bin/calls")
    library = (root / "lib64/libcuhitch.so.1").rename(shop.folder / "kept")
    shutil.rmtree(root)
    printed, error = call(shop, program, "sparse", CUHITCH_CUSPARSE=fakes["cusparse"])
    assert printed.startswith("1 0 libcuhitch.so.1 was not found")
    assert error.startswith("libcuhitch.so.1 was not found")
    (shop.folder / place).mkdir(exist_ok=True)
    library.rename(shop.folder / place / "libcuhitch.so.1")
    assert call(shop, program, "sparse", CUHITCH_CUSPARSE=fakes["cusparse"])[0] == "0 12 success"
