"""Adds a made-up CUDA 14 as docs/versioning.md says, and runs a program on a fake of it."""

from pathlib import Path

import pytest

from dev.places import ROOT

HERE = Path(__file__).parent
HEADER = "cuda_runtime_api.h"
ADDED = [
    ("function", "cudaMemGetInfo", "cudaMemGetInfo", "-", "cudaError_t", "struct cudaMemInfo* out"),
    ("function", "cudaGetAnswer", "cudaGetAnswer", "-", "cudaError_t", "int* answer"),
    ("record", "struct cudaMemInfo", "16", "8", "size_t total @0; size_t free @8"),
]
OVERLAY = """
adapter cudaMemGetInfo 14- get_memory_of_14 cudaMemGetInfo
unavailable cudaDeviceSynchronize 14- wait for each stream
"""
ADAPTER = """
cudaError_t hitch::adapters::get_memory_of_14(cuda_14_0::cudaMemGetInfo_fn* later, size_t* free,
                                              size_t* total) {
  cudaMemInfo info{};
  const cudaError_t code = later(&info);
  *free = info.free;
  *total = info.total;
  return code;
}
"""


def describe_14(tree):
    """What tools/extract.py would write."""
    rows = [line.split("\t") for line in tree.read("src/api/runtime.tsv").splitlines()]
    heading = next(row for row in rows if row[0] == "releases")
    for row in rows:
        if row[:2] in (["function", "cudaMemGetInfo"], ["function", "cudaDeviceSynchronize"]):
            row[2] += heading[-1]
    heading.append("14.0")
    rows += [[kind, name, "14.0-", HEADER, *rest] for kind, name, *rest in ADDED]
    tree.write("src/api/runtime.tsv", "".join("\t".join(row) + "\n" for row in rows))


@pytest.fixture(scope="module")
def extended(tree):
    describe_14(tree)
    tree.replace("src/api/cuda.ini", "newest = 13", "newest = 14")
    tree.replace("src/api/cuda.ini", "[drivers]\n", "[drivers]\n14 = 700\n")
    files = "files.13 = libcudart.so.13 cudart64_13.dll\n"
    tree.replace("src/api/libraries.ini", files, files + files.replace("13", "14"))
    tree.append("src/api/overlay.txt", OVERLAY)
    tree.append("src/dispatch/adapters/memory.cpp", ADAPTER)
    tree.tool("lock_abi.py")
    return tree


@pytest.fixture(scope="module")
def program(extended):
    headers = Path("src/mirror/include")
    library = extended.build(headers / HEADER)
    folders = ["include", headers, extended.build_folder / headers]
    options = [*(f"-I{folder}" for folder in folders), library, f"-Wl,-rpath,{library.parent}"]
    return extended.compile("program", HERE / "calls_of_13.c", *options)


def test_the_lock_keeps_every_line_and_gains_what_is_new(extended):
    before = set((ROOT / "src/api/abi.lock").read_text(encoding="utf-8").splitlines())
    after = set(extended.read("src/api/abi.lock").splitlines())
    assert before - after == set()
    assert after - before == {
        "function cuhitch_cudaGetAnswer: cudaError_t (int*)",
        "member struct cudaMemInfo.free: size_t at 8",
        "member struct cudaMemInfo.total: size_t at 0",
    }


@pytest.mark.parametrize("minor", [0, 3])
def test_a_program_for_13_runs_on_14(extended, program, minor):
    options = ["-shared", "-fPIC", "-Wl,-soname,libcudart.so.14", f"-DMADE_UP_VERSION=140{minor}0"]
    runtime = extended.compile(f"cuda-{minor}/libcudart.so.14", HERE / "runtime_14.c", *options)
    output = extended.run(program, env={"CUHITCH_RUNTIME": runtime, "CUHITCH_DRIVER": "none"})
    changed, added, dropped = output.splitlines()
    assert changed == "0: 400 of 900"
    assert added == "0: 42"
    assert dropped.startswith("cudaErrorSharedObjectSymbolNotFound: ")
    assert (
        "cudaDeviceSynchronize: was removed in version 14.0 (wait for each stream); "
        f"loaded 14.{minor} from {runtime}"
    ) in dropped
