"""Programs built against 1.0.0's headers, on a library whose structs have gained a member."""

import os

import pytest

from dev.places import CUDA_RELEASES, ROOT

RELEASE = ROOT / "tests/released/1.0.0"


@pytest.mark.parametrize("example", ["compile.c", "saxpy.c", "streams.c"])
def test_an_example_of_the_first_release_prints_the_same(tree, example):
    library = tree.library
    source = RELEASE / "examples" / example
    options = [f"-I{RELEASE}/include", "-fstack-protector-all", library]
    env = {
        "LD_LIBRARY_PATH": library.parent,
        "CUHITCH_DRIVER": f"{os.environ['CUHITCH_TEST_BUILD']}/tests/fakes/libfake_driver.so",
        "CUHITCH_NVRTC": CUDA_RELEASES / "13.0/lib/libnvrtc.so.13",
        "CUHITCH_CACHE_DIR": tree.root / "cache",
    }
    output = tree.run(tree.compile(source.stem, source, *options), env=env)
    assert output == source.with_name(f"{example}.txt").read_text()
