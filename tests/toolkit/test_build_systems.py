"""Each build system is told the root and nothing else. What it builds starts with no CUDA."""

import re
import shutil
from pathlib import Path

import pytest

PROJECTS = Path(__file__).parent / "projects"
NO_GPU = "12090 1 cudaErrorInsufficientDriver\n"


@pytest.fixture(params=["mirror", "conda"])
def root(request, roots):
    return roots[request.param]


def cmake(shop, project, *options):
    shop.run("cmake", "-S", PROJECTS / project, "-B", "build", "-GNinja", *options)
    shop.run("cmake", "--build", "build")
    return shop.folder / "build"


def assert_starts_alone(shop, program):
    assert shop.linked(program) == []
    assert shop.run(program) == NO_GPU


def test_find_cuda_toolkit_in_the_build_tree_and_installed(shop, root):
    build = cmake(shop, "find_toolkit", f"-DCUDAToolkit_ROOT={root}")
    assert_starts_alone(shop, build / "count")
    shop.run("cmake", "--install", build, "--prefix", "installed")
    assert_starts_alone(shop, shop.folder / "installed/bin/count")


def test_find_cuda(shop, root):
    assert_starts_alone(shop, cmake(shop, "find_cuda", f"-DCUDA_TOOLKIT_ROOT_DIR={root}") / "count")


def test_meson(shop, root):
    shop.run("meson", "setup", "build", PROJECTS / "meson", CUDA_PATH=root)
    shop.run("ninja", "-C", "build")
    assert_starts_alone(shop, shop.folder / "build/count")


def test_autoconf_and_make(shop, root):
    shutil.copytree(PROJECTS / "autoconf", shop.folder, dirs_exist_ok=True)
    shop.run("autoconf")
    shop.run("./configure", f"--with-cuda={root}")
    shop.run("make", f"SOURCE={PROJECTS.parent}/programs/count.c")
    assert_starts_alone(shop, shop.folder / "count")


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("conda", ["-DCMAKE_CUDA_COMPILER={}/bin/nvcc"]),
        ("pip", ["-C{}/settings.cmake", "-DFINDS_THE_TOOLKIT_FIRST=ON"]),
    ],
)
def test_cmakes_cuda_language_with_each_kind_of_cudart(shop, roots, kind, settings):
    options = [*(each.format(roots[kind]) for each in settings), "-DCMAKE_CUDA_ARCHITECTURES=90"]
    build = cmake(shop, "cuda_language", *options)
    assert shop.linked(build / "Static") == shop.linked(build / "Shared") == []
    assert "libcudart_static" in shop.run("nm", build / "Static")
    assert "libcudart_static" not in shop.run("nm", build / "Shared")
    assert "needs NVIDIA's cudart" in shop.run(build / "Shared")


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_other_linkers_take_a_library_that_is_named_twice(shop, roots, linker):
    options = [f"-fuse-ld={linker}", "-Wl,--gc-sections", "-lcudart", "-lcuda", "-lcudart"]
    assert_starts_alone(shop, shop.program(roots["mirror"], "count.c", *options))


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_libraries_that_are_named_under_whole_archive(shop, root, linker):
    def whole(*libraries):
        return [f"-fuse-ld={linker}", "-Wl,--whole-archive", *libraries, "-Wl,--no-whole-archive"]

    twice = whole("-lcudart", "-lcuda", "-lcudart")
    assert_starts_alone(shop, shop.program(root, "count.c", *twice))
    (shop.folder / "driver.c").write_text("int cuInit(unsigned); int main() { return !cuInit(0); }")
    shop.run("cc", "driver.c", "-o", "driver", f"-L{root}/lib64", *whole("-lcuda"))
    shop.run("./driver")


def test_the_stand_in_for_nvcc_gives_its_version_where_nvcc_does(shop, roots):
    def places(kind):
        lines = shop.run(roots[kind] / "bin/nvcc", "--version").splitlines()
        return [re.findall(r"release 12\.9, V12\.9\.|cuda_12\.9", line) for line in lines]

    assert places("mirror") == places("conda")
    assert places("mirror")[3] == ["release 12.9, V12.9."]


def test_the_mirrors_root_refuses_code_from_nvcc(shop, roots):
    done = shop.attempt(roots["mirror"] / "bin/nvcc", "-c", "kernel.cu")
    assert done.returncode == 1
    assert "--from TOOLKIT" in done.stderr
    shop.run(roots["conda"] / "bin/nvcc", "-c", PROJECTS.parent / "programs/kernel.cu")
    mirror = [f"-L{roots['mirror']}/lib64", "-lcudart", "-lcuda"]
    static = [roots["conda"] / "lib64/libcudart_static.a"]
    for libraries in (mirror, mirror + static, static + mirror):
        done = shop.attempt("c++", "kernel.o", *libraries)
        assert done.returncode != 0
        assert "--from TOOLKIT" in done.stderr
