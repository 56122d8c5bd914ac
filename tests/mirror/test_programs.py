"""Programs built once with NVIDIA's headers and once with ours."""

import ctypes
import re

import pytest
from built import (
    BUILD,
    HERE,
    LANGUAGES,
    LIBRARY,
    LINK,
    NVIDIAS_HEADERS,
    OUR_HEADERS,
    RELEASES,
    STRICT,
)

from dev.places import ROOT
from dev.process import run

SMALL_RUNTIME = BUILD / "tests/mirror/libsmall_runtime.so"
INCLUDE_LAST_ERROR = '#include "mirror/last_error.cpp"\n'


@pytest.mark.parametrize("options", [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]])
def test_inline_code_makes_the_calls_that_nvidias_does(options, tmp_path):
    def output(headers, prefix):
        lookup = f"-Wl,--defsym={prefix}cuGetProcAddress_v2=show_lookup"
        program = tmp_path / "overloads"
        run("c++", "-std=c++17", *headers, *options, HERE / "overloads.cpp", lookup, "-o", program)
        return run(program).splitlines()

    ours = output([*OUR_HEADERS, *STRICT], "cuhitch_")
    assert len(ours) > 100
    assert ours == output(NVIDIAS_HEADERS, "")


def optimised_library(folder):
    """The build is unoptimised, so the few exports that the loop calls are compiled again."""
    called = re.compile(r"#include|\w+ cuhitch_cu(da)?(SetDevice|MemcpyAsync|LaunchKernel)\(")
    generated = (BUILD / "src/api/slot_exports.cpp").read_text().splitlines(keepends=True)
    source = folder / "exports.cpp"
    source.write_text("".join([*filter(called.match, generated), INCLUDE_LAST_ERROR]))
    options = ["-std=c++20", "-O2", "-shared", "-fPIC", "-fvisibility=hidden", *OUR_HEADERS]
    options += ["-DCUHITCH_MIRROR_INTERNAL"]
    options += [f"-I{ROOT}/include", f"-I{ROOT}/src", f"-I{BUILD}/src"]
    # Some distributions harden by default, which adds instructions that are not the mirror's.
    options += ["-fno-stack-protector", "-fcf-protection=none", "-Wl,--allow-multiple-definition"]
    run("c++", *options, source, BUILD / "src/libcuhitch.a", "-o", folder / "liboptimised.so")
    return folder / "liboptimised.so"


@pytest.fixture(scope="module")
def loops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loops")
    source = HERE / "call_loop.c"
    run("cc", "-O2", *NVIDIAS_HEADERS, source, SMALL_RUNTIME, "-o", folder / "direct")
    run("cc", "-O2", *OUR_HEADERS, source, optimised_library(folder), "-o", folder / "mirror")
    return folder


def instructions_per_call(program, which):
    def total(count):
        command = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={program}.out"]
        pin = "CUHITCH_DRIVER" if which == "kernel" else "CUHITCH_RUNTIME"
        env = {pin: str(SMALL_RUNTIME), "LD_LIBRARY_PATH": str(SMALL_RUNTIME.parent)}
        return int(
            re.search(r"Collected : (\d+)", run(*command, program, which, count, env=env))[1]
        )

    return round((total("2000") - total("1000")) / 1000)


# cuLaunchKernel has five arguments on the stack, which the export must copy.
@pytest.mark.parametrize(
    ("which", "limit"),
    [("error", 10), ("device", 10), ("copy", 10), ("launch", 10), ("kernel", 14)],
)
def test_a_call_costs_few_instructions_more_than_a_direct_one(loops, which, limit):
    direct = instructions_per_call(loops / "direct", which)
    extra = instructions_per_call(loops / "mirror", which) - direct
    print(f"{which}: {extra} instructions more")
    assert 0 < extra <= limit


def test_one_binary_of_the_example_runs_on_each_major(tmp_path):
    program = tmp_path / "fallback"
    source = ROOT / "docs/examples/mirror/fallback.c"
    run("cc", "-std=c99", *STRICT, *OUR_HEADERS, f"-I{ROOT}/include", source, *LINK, "-o", program)
    assert "none is loaded" in run(program)
    for release in ("11.8", "12.9", "13.0"):
        runtime = next((RELEASES / release / "lib").glob("libcudart.so.*"))
        output = run(program, env={"CUHITCH_RUNTIME": str(runtime)})
        # cudart looks for the machine's driver by itself.
        assert re.match(r"cudaMallocAsync: failed with \w+ \((35|100)\)|allocated", output)


@pytest.mark.parametrize("compiler", LANGUAGES)
def test_the_macro_sends_a_program_to_the_per_thread_symbols(compiler, tmp_path):
    source, program = tmp_path / "query", tmp_path / "program"
    includes = "".join(f"#include <{name}.h>\n" for name in ("cuda", "cuda_runtime", "nvrtc"))
    source.write_text(includes + "int main(void) { return cudaStreamQuery(0) != cudaSuccess; }\n")
    options = [*STRICT, *OUR_HEADERS, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]
    run(*compiler, *options, source, "-xnone", *LINK, "-o", program)
    log = run(program, env={"CUHITCH_RUNTIME": str(SMALL_RUNTIME), "CUHITCH_LOG": "calls"})
    assert re.fullmatch(r"cuhitch: cudaStreamQuery\w*\(stream=0x0\) = cudaSuccess \(0\)\s*", log)


def test_the_library_exports_what_the_abi_lock_lists():
    lock = (ROOT / "src/api/abi.lock").read_text()
    symbols = run("nm", "--dynamic", "--defined-only", LIBRARY)
    exported = set(re.findall(r" T (\w+)@@CUHITCH", symbols))
    assert len(exported) > 1000
    assert exported == set(re.findall(r"^function (\w+):", lock, re.MULTILINE))
    version = int((ROOT / "src/api/abi_version.txt").read_text())
    assert ctypes.CDLL(LIBRARY).cuhitch_abi_version() == version
