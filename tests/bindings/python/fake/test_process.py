"""Loading is per process, so each of these runs one of its own."""

import ctypes
import json
import os
import re
import signal
from pathlib import Path

import pytest

import cuhitch

ROOT = Path(__file__).parents[4]
RELEASES = Path(os.environ["CUHITCH_TEST_RELEASES"])
NOTHING = {"CUHITCH_DRIVER": "none", "CUHITCH_NVRTC": "none"}


def test_importing_loads_no_other_module_and_no_library(python):
    code = """
        import sys
        before = set(sys.modules)
        import cuhitch
        print(*set(sys.modules) - before, "libcuhitch" in open("/proc/self/maps").read())
    """
    assert python(code) == "cuhitch False"


def test_the_way_to_the_first_kernel_imports_nothing_heavy(python):
    code = """
        import sys
        before = set(sys.modules)
        import cuhitch
        kernel = cuhitch.compile('extern "C" __global__ void k(int* x) {}').kernel("k")
        kernel(cuhitch.Buffer.from_host(b"1234"), grid=1, block=1)
        print(*set(sys.modules) - before)
    """
    heavy = {"collections", "enum", "functools", "json", "re", "threading", "typing"}
    heavy |= {"cuhitch._mirror_declarations", "numpy", "warnings"}
    assert heavy.isdisjoint(python(code).split())


def test_with_no_cuda_everything_imports_and_each_call_says_what_is_missing(python):
    code = """
        from cuhitch import *
        assert available() is False
        assert not has_function("cudaMalloc") and raw.cudaDeviceSynchronize() == 35
        assert report()["driver"]["loaded"] is False
        for call in (
            Device.count,
            lambda: Buffer(4),
            lambda: compile("", arch="sm_80"),
            lambda: raw.check(raw.cudaDeviceSynchronize()),
            lambda: raw.check(raw.nvrtcVersion(None, None)),
        ):
            try:
                call()
            except NotAvailableError as error:
                print(repr(str(error)))
    """
    variables = [re.search(r"CUHITCH_\w+", line)[0] for line in python(code, **NOTHING).split("\n")]
    assert variables == [f"CUHITCH_{n}" for n in ("DRIVER", "DRIVER", "NVRTC", "RUNTIME", "NVRTC")]


@pytest.mark.parametrize("result", ["302", "303"])
def test_a_driver_that_cannot_load_its_own_parts_is_not_available(python, result):
    code = """
        import cuhitch
        try:
            cuhitch.Buffer(1)
        except cuhitch.NotAvailableError as error:
            print(error.code)
    """
    assert python(code, FAKE_CUDA_INIT_RESULT=result) == result


def test_a_driver_with_no_device_is_not_available(python):
    code = """
        import cuhitch
        try:
            cuhitch.Device.count()
        except cuhitch.NotAvailableError as error:
            print(cuhitch.available(), error.code)
    """
    assert python(code, FAKE_CUDA_INIT_RESULT=100) == "False 100"


def test_an_absent_function_fails_and_says_which_version_has_it(python):
    code = """
        import cuhitch
        from cuhitch import raw
        assert not cuhitch.has_function("cuMemAllocAsync") and raw.cuMemFreeAsync(0, None) == 302
        for call in (cuhitch.MemoryPool, lambda: raw.check(raw.cuMemFreeAsync(0, None))):
            try:
                call()
            except cuhitch.NotAvailableError as error:
                print("11.2" in str(error))
    """
    assert python(code, CUHITCH_DRIVER=os.environ["CUHITCH_TEST_OLD_DRIVER"]) == "True\nTrue"


def test_loading_is_lazy_can_be_forced_and_is_safe_from_many_threads(python):
    code = """
        import cuhitch, os, pathlib, sys, threading
        cuhitch.pin("driver", pathlib.Path(sys.argv[1]))
        assert not cuhitch.loaded("driver") and cuhitch.library_info("driver") is None
        info = cuhitch.load("driver")
        assert info == cuhitch.library_info("driver")
        assert os.path.samefile(info.path, sys.argv[1]) and not cuhitch.loaded("nvrtc")
        sizes = []
        def work():
            sizes.append(cuhitch.Buffer(4).size + cuhitch.raw.cuInit(0))
        threads = [threading.Thread(target=work) for _ in range(8)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        try:
            cuhitch.pin("driver", None)
        except cuhitch.Error as error:
            print(info.version, sum(sizes), error.name)
    """
    output = python(code, os.environ["CUHITCH_DRIVER"], CUHITCH_DRIVER="none")
    assert output == "13.0 32 CUHITCH_ERROR_ALREADY_LOADED"


def install_nvrtc(release, folder):
    folder.mkdir(parents=True)
    for library in (RELEASES / release / "lib").glob("libnvrtc*"):
        (folder / library.name).symlink_to(library)


def test_wheels_on_sys_path_are_found_even_if_it_grew_after_the_import(python, tmp_path):
    install_nvrtc("12.9", tmp_path / "packages/nvidia/cuda_nvrtc/lib")
    code = """
        import cuhitch, sys
        cuhitch.set_cuda_version("12.9")
        sys.path.append(sys.argv[1])
        cuhitch.compile("__global__ void k() {}", arch="sm_80")
        print(cuhitch.library_info("nvrtc").version)
    """
    assert python(code, tmp_path / "packages", CUHITCH_NVRTC="") == "12.9"


def test_the_current_folder_is_not_searched_but_an_added_path_is(python, tmp_path):
    install_nvrtc("12.9", tmp_path / "nvidia/cuda_nvrtc/lib")
    code = """
        import cuhitch, os
        cuhitch.set_cuda_version("12.9")
        found = cuhitch.report(init=False)["nvrtc"]["candidates"]
        print(any(os.getcwd() in candidate["path"] for candidate in found))
    """
    assert python(code, CUHITCH_NVRTC="") == "False"
    code = code.replace(
        "found =", 'cuhitch.add_path(os.path.abspath("nvidia/cuda_nvrtc")); found ='
    )
    assert python(code, CUHITCH_NVRTC="") == "True"


def test_an_extension_builds_on_the_packages_headers_and_shares_its_library(python):
    code = """
        import ctypes, cuhitch, subprocess, sys
        source = b'''
            #include <cuda.h>
            #include <cuhitch/cuhitch.h>
            int count(void) { int n; return cuInit(0) ? -1 : cuhitch_device_count(&n) ? -2 : n; }
        '''
        flags = [f"-I{folder}" for folder in cuhitch.include_dirs()]
        command = ["cc", "-shared", "-fPIC", *flags, "-xc", "-", "-xnone", cuhitch.library_path()]
        subprocess.run([*command, "-o", "extension.so"], input=source, check=True)
        cuhitch.pin("driver", sys.argv[1])
        print(ctypes.CDLL("./extension.so").count())
    """
    assert python(code, os.environ["CUHITCH_DRIVER"], CUHITCH_DRIVER="none") == "2"


def test_a_worker_forked_before_the_gpu_is_used_works_and_one_forked_after_is_told(python):
    code = """
        import cuhitch, os, sys
        def in_child(work):
            if (child := os.fork()) == 0:
                work()
                sys.exit()
            assert os.waitpid(child, 0)[1] == 0
        def too_late():
            try:
                buffer.to_bytes()
            except cuhitch.ForkedError:
                buffer.close()
                print("forked", cuhitch.available())

        program = cuhitch.compile('extern "C" __global__ void k() {}', arch="sm_90")
        cuhitch.report(init=False)
        assert cuhitch.available()
        in_child(lambda: print(program.kernel("k").name))
        stream = cuhitch.Stream()
        buffer, other = cuhitch.Buffer.from_host(b"ab", stream=stream), cuhitch.Buffer(4)
        in_child(too_late)
        print(buffer.to_bytes().decode())
    """
    assert python(code, PYTHONWARNINGS="ignore").split("\n") == ["k", "forked False", "ab"]


def test_objects_and_exports_that_are_alive_at_exit_end_in_silence(python):
    code = """
        import cuhitch, numpy, sys, threading
        stream = cuhitch.Stream()
        kernel = cuhitch.compile('extern "C" __global__ void k() {}').kernel("k")
        sys.cycle = [cuhitch.Buffer.from_host(b"ab", stream=stream), cuhitch.Event(), kernel]
        sys.cycle += [sys.cycle, numpy.from_dlpack(cuhitch.Buffer.pinned(4))]
        host = cuhitch.Buffer.managed(4).host
        def launch_for_ever():
            while True:
                kernel(grid=1, block=1)
        threading.Thread(target=launch_for_ever, daemon=True).start()
        print("done")
    """
    assert python(code) == "done"


def test_the_log_can_be_turned_on(capfd):
    cuhitch.set_log(calls=True)
    try:
        cuhitch.raw.cuInit(0)
    finally:
        cuhitch.set_log()
    assert "cuInit" in capfd.readouterr().err


def test_the_module_prints_the_doctors_report_and_judges_requirements(python):
    assert "NVRTC" in python("-m", "cuhitch", **NOTHING).upper()
    report = json.loads(python("-m", "cuhitch", "doctor", "--json", CUHITCH_DRIVER="none"))
    assert (report["schema"], report["nvrtc"]["version"]) == (1, "13.0")
    python("-m", "cuhitch", "--require", "gpu", status=1, **NOTHING)
    python("-m", "cuhitch", "--require", "tpu", status=2)


def test_the_module_runs_a_program_on_the_libraries_that_it_finds(python, tmp_path):
    def run(*words, status=0):
        cache = tmp_path / "cache"
        return python("-m", "cuhitch", "run", *words, status=status, CUHITCH_CACHE_DIR=cache)

    script = 'readlink -f "${LD_LIBRARY_PATH%%:*}/libnvrtc.so.13"; echo "$@"; exit 7'
    found = os.path.realpath(os.environ["CUHITCH_NVRTC"])
    assert run("--", "sh", "-c", script, "sh", "--", "-h", status=7) == f"{found}\n-- -h"
    run("sh", "-c", "kill -PIPE $$", status=-signal.SIGPIPE)
    run("no-such-program", status=127)
    assert run("--print", "--links", "a b").startswith(f"export LD_LIBRARY_PATH='{tmp_path}/a b")


def test_the_version_is_the_projects():
    assert cuhitch.__version__ == (ROOT / "VERSION").read_text().strip()


def test_type_checkers_and_the_interpreter_see_the_same_names():
    declared = re.findall(r"import (\w+) as \1", Path(cuhitch.__file__).read_text())
    assert sorted(declared) == dir(cuhitch)
    assert all(getattr(cuhitch, name) is not None for name in declared)


def test_the_build_has_every_file_of_the_package():
    sources = {path.name for path in (ROOT / "src/bindings/python/cuhitch").glob("*.py")}
    assert sources <= {path.name for path in Path(cuhitch.__file__).parent.iterdir()}


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize("library", ["driver", "runtime", "nvrtc"])
def test_raw_has_every_function_and_lays_out_every_struct_as_described(library):
    from cuhitch.raw import _types

    lines = (ROOT / f"src/api/{library}.tsv").read_text().splitlines()
    rows = [row for line in lines if (row := line.split("\t"))[2:3] and row[2].endswith("-")]
    functions = [row[4] for row in rows if row[0] == "function" and row[4] != "-"]
    assert len(functions) > 20
    assert all(callable(getattr(cuhitch.raw, name)) for name in functions)
    for _, name, _, _, size, _, fields in (row for row in rows if row[0] == "record"):
        struct = _types[name.split()[1]]
        offsets = [getattr(struct, field).offset for field, _ in struct._fields_]
        expected = [int(offset) for offset in re.findall(r"@(\d+)", fields)]
        assert (name, ctypes.sizeof(struct), offsets) == (name, int(size), expected)


@pytest.mark.usefixtures("no_collector")
def test_every_name_of_raw_can_be_attached():
    assert all(hasattr(cuhitch.raw, name) for name in dir(cuhitch.raw))


def test_a_second_interpreter_leaves_the_first_one_working(python):
    use = """if True:
        import cuhitch
        kernel = cuhitch.compile('extern "C" __global__ void k(float* x) {}').kernel("k")
        kernel(cuhitch.Buffer(4), grid=1, block=1, stream=cuhitch.Stream())
    """
    code = """
        import sys
        try:
            import _interpreters as interpreters
            other = interpreters.create("legacy")
        except ImportError:
            import _xxsubinterpreters as interpreters
            other = interpreters.create(isolated=False)
        exec(sys.argv[1])
        assert interpreters.run_string(other, sys.argv[1]) is None
        interpreters.destroy(other)
        kernel(cuhitch.Buffer(4), grid=1, block=1, stream=cuhitch.Stream())
        print("fine")
    """
    assert python(code, use) == "fine"


def test_a_thread_that_cannot_start_fails_no_call_and_the_next_call_tries_again(python):
    code = """
        import threading, time, weakref, cuhitch, numpy as np
        stream, buffer, array = cuhitch.Stream(), cuhitch.Buffer(8), np.zeros(2, "f4")
        threading.stack_size(1 << 60)
        buffer.write(array, stream=stream)
        threading.stack_size(0)
        buffer.write(bytes(8), stream=stream)
        watch, deadline = weakref.ref(array), time.monotonic() + 30
        del array
        while watch() is not None and time.monotonic() < deadline:
            time.sleep(0.001)
        print(watch())
    """
    assert python(code) == "None"
