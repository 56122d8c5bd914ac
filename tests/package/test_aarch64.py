"""The packages for Arm under qemu, with NVIDIA's own NVRTC and the fake driver."""

import json
import os
import re
import shutil
import sys

import pytest
from user import ARRIVED, COMPILED, GEM, HERE, VERSION, User

from dev import cross, old_glibc
from dev.places import ROOT

COMPILER = "aarch64-linux-gnu-gcc"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]


@pytest.fixture
def user(tmp_path):
    return User(
        tmp_path,
        CUHITCH_DRIVER=os.environ["CUHITCH_TEST_FAKE_DRIVER"],
        CUHITCH_NVRTC=str(cross.AARCH64.releases / "13.0/lib/libnvrtc.so.13"),
    )


@pytest.fixture
def prefix(package, tmp_path):
    shutil.unpack_archive(package("linux-aarch64.tar.gz"), tmp_path)
    return tmp_path / f"cuhitch-{VERSION}-linux-aarch64"


def test_the_tarball_compiles_a_kernel_from_c(user, prefix):
    assert user.run(*QEMU, user.c_program(prefix, "compile.c", COMPILER)) == "_Z5twiceIfEvPT_\n"


def test_gcc_14_links_the_static_library(user, prefix):
    compiler = old_glibc.sysroot("aarch64").parents[1] / "bin/aarch64-conda-linux-gnu-g++"
    user.run(COMPILER, "-c", f"-I{prefix}/include", ROOT / "docs/examples/consumer/count.c")
    libraries = [prefix / "lib/libcuhitch.a", "-static-libstdc++", "-ldl", "-pthread"]
    user.run(compiler, "count.o", *libraries)
    assert user.run(*QEMU, "./a.out") == "GPUs: 1\n"


def test_the_command_finds_a_gpu_on_a_real_glibc_2_17(user, prefix):
    root = old_glibc.sysroot("aarch64")
    qemu = ["qemu-aarch64", "-L", root]
    assert "release version 2.17" in user.run(*qemu, root / "lib64/libc.so.6")
    # NVIDIA's libraries for Arm need a newer glibc.
    report = user.run(*qemu, prefix / "bin/cuhitch", "doctor", "--json", CUHITCH_NVRTC="none")
    assert len(json.loads(report)["devices"]) == 1


def test_the_library_loads_where_pages_have_64_kib(user, prefix):
    """As on Grace."""
    segments = user.run("readelf", "--wide", "--segments", prefix / "lib/libcuhitch.so.1")
    assert set(re.findall(r"(?m)^ +LOAD .* (\S+)$", segments)) == {"0x10000"}


def test_the_wheel_compiles_and_launches_by_its_extension(user, package):
    site = user.folder / "site"
    arm = ["--platform=manylinux2014_aarch64", "--python-version=3.11", "--only-binary=:all:"]
    dist = ["--no-index", f"--find-links={package('linux-aarch64.tar.gz').parent}"]
    user.run(sys.executable, "-m", "pip", "install", *arm, *dist, f"--target={site}", "cuhitch")
    python = cross.AARCH64.python() / "bin/python3.11"
    said = user.run(*QEMU, python, HERE / "scale.py", "fake", PYTHONPATH=str(site))
    library = f"{site}/cuhitch/libcuhitch.so.1"
    assert said.splitlines() == [library, "with the extension", COMPILED, ARRIVED]


def test_the_gem_compiles_and_launches(user, package):
    root = cross.aarch64_ruby()
    ruby = ["qemu-aarch64", "-L", root, root / "usr/bin/ruby"]
    user.run(*ruby, *GEM[1:], "install", "--local", "--no-document", package("aarch64-linux.gem"))
    library, *said = user.run(*ruby, HERE / "scale.rb", "fake").splitlines()
    assert library.startswith(f"{user.folder}/gems/gems/cuhitch-{VERSION}-aarch64-linux/")
    assert said == [COMPILED, ARRIVED]
