"""Adds a made-up CUDA 14 as docs/versioning.md says, and runs a program on a fake of it."""

from pathlib import Path

import pytest

from dev.places import ROOT

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def program(tree):
    headers = Path("src/mirror/include")
    library = tree.library
    folders = ["include", headers, tree.build_folder / headers]
    options = [*(f"-I{folder}" for folder in folders), library, f"-Wl,-rpath,{library.parent}"]
    return tree.compile("program", HERE / "calls_of_13.c", *options)


def test_the_lock_keeps_every_line_and_gains_what_is_new(tree):
    before = set((ROOT / "src/api/abi.lock").read_text(encoding="utf-8").splitlines())
    after = set(tree.read("abi-with-14.lock").splitlines())
    assert before - after == set()
    assert after - before == {
        "function cuhitch_cudaGetAnswer: cudaError_t (int*)",
        "member struct cudaMemInfo.free: size_t at 8",
        "member struct cudaMemInfo.total: size_t at 0",
    }


@pytest.mark.parametrize("minor", [0, 3])
def test_a_program_for_13_runs_on_14(tree, program, minor):
    options = ["-shared", "-fPIC", "-Wl,-soname,libcudart.so.14", f"-DMADE_UP_VERSION=140{minor}0"]
    runtime = tree.compile(f"cuda-{minor}/libcudart.so.14", HERE / "runtime_14.c", *options)
    output = tree.run(program, env={"CUHITCH_RUNTIME": runtime, "CUHITCH_DRIVER": "none"})
    changed, added, dropped = output.splitlines()
    assert changed == "0: 400 of 900"
    assert added == "0: 42"
    assert dropped.startswith("cudaErrorSharedObjectSymbolNotFound: ")
    assert (
        "cudaDeviceSynchronize: was removed in version 14.0 (wait for each stream); "
        f"loaded 14.{minor} from {runtime}"
    ) in dropped
