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
    tree.append("src/api/overlay.txt", OVERLAY)
    tree.append("src/dispatch/adapters/memory.cpp", ADAPTER)
    tree.tool("lock_abi.py")
    return tree


def test_the_lock_keeps_every_line_and_gains_what_is_new(extended):
    before = set((ROOT / "src/api/abi.lock").read_text(encoding="utf-8").splitlines())
    after = set(extended.read("src/api/abi.lock").splitlines())
    assert before - after == set()
    assert after - before == {
        "function cuhitch_cudaGetAnswer: cudaError_t (int*)",
        "member struct cudaMemInfo.free: size_t at 8",
        "member struct cudaMemInfo.total: size_t at 0",
    }
