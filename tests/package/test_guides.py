"""The guides, followed with the packages on a machine that has no CUDA."""

import re

import pytest

NO_CUDA = {f"CUHITCH_{name}": "none" for name in ("DRIVER", "RUNTIME", "NVRTC", "CUBLAS")}


@pytest.mark.parametrize(
    ("script", "program"), [("with_cmake.sh", "build/dot"), ("with_make.sh", "app/dot")]
)
def test_a_program_for_nvidias_toolkit_starts_without_it(user, prefix, script, program):
    program = user.follow("port", script, PREFIX=str(prefix)) / program
    linked = re.findall(r"NEEDED.*\[(lib(?:cu|nv)\w+)", user.run("readelf", "-d", program))
    assert linked == []
    assert user.run(program, **NO_CUDA) == "30 on the CPU\n"


def test_a_gem_with_a_kernel_works_without_a_gpu(user, package):
    user.follow("scaler", "build.sh", DIST=str(package("x86_64-linux.gem").parent))
    printed = user.run("ruby", "-rscaler", "-e", "p Scaler.call([1, 2, 3], 2.0)", **NO_CUDA)
    assert printed == "[2.0, 4.0, 6.0]\n"


def test_a_gem_with_an_extension_installs_on_ours_and_loads_without_cuda(user, package):
    user.follow("doubler", "build.sh", DIST=str(package("x86_64-linux.gem").parent))
    script = "p Doubler.gpus, (Doubler.call([1]) rescue $!.class)"
    printed = user.run("ruby", "-rdoubler", "-e", script, **NO_CUDA)
    assert printed == "0\nCuhitch::NotAvailableError\n"
