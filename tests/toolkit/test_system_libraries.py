"""Libraries that are installed for the whole system, where any link finds them unasked."""

import platform
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def system(shared_shop):
    """What stands for the system's folder of libraries."""
    folder = shared_shop.folder / f"system/usr/lib/{platform.machine()}-linux-gnu"
    folder.mkdir(parents=True)
    for soname in ("libnccl.so.2", "libcufile.so.0"):
        shared_shop.fake("packaged", soname).rename(folder / soname)
        (folder / soname).with_suffix("").symlink_to(soname)
    return folder


@pytest.fixture(scope="module")
def root(shared_shop, releases, system):
    shim, top = shared_shop.folder / "other_system.so", system.parents[2]
    options = ["-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-shared", "-fPIC", "-ldl"]
    shared_shop.run("cc", HERE / "programs/other_system.c", "-o", shim, *options)
    return shared_shop.root("root", "--from", releases / "12.9", LD_PRELOAD=shim, OTHER_SYSTEM=top)


@pytest.fixture(scope="module")
def counts(shared_shop, root, system):
    libraries = [f"-L{system}", "-lnccl", "-lcufile"]
    return shared_shop.program(root, "counts.c", *libraries, name="counts")


def test_they_are_bound_at_the_first_call(shop, counts, system):
    assert shop.linked(counts) == []
    found = shop.run(counts, CUHITCH_NCCL="", LD_LIBRARY_PATH=system)
    assert found == "0 20100 7 4096 4096\n"


def test_a_failure_is_never_taken_for_a_rank_or_a_count_of_bytes(shop, counts):
    assert shop.run(counts, CUHITCH_CUFILE="none") == "2 0 -1 -1 -1\n"


def test_the_guides_setting_puts_the_root_before_the_system_for_a_gem(shop, root, system):
    paths = {"LIBRARY_PATH": root / "lib64", "SYSTEM_LIBRARIES": system}
    shop.run("ruby", HERE / "projects/mkmf/extconf.rb", **paths)
    shop.run("make", **paths)
    assert shop.linked("version.so") == ["libnccl.so.2"]
    (shop.folder / "version.so").unlink()
    shop.run("make", MAKEFLAGS=f"archlibdir={root}/lib64", **paths)
    assert shop.linked("version.so") == []
    assert shop.run("ruby", "-r./version", "-e", "") == "2\n"
