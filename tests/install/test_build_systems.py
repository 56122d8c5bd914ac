"""Projects that know only NVIDIA's toolkit, built on the mirror with no edit."""

import re
import shutil

import pytest

from dev.places import ROOT
from dev.process import run

PROJECT = """cmake_minimum_required(VERSION 3.17)
project(theirs C)
find_package(CUDAToolkit 11.2 REQUIRED)
message(STATUS "Version ${CUDAToolkit_VERSION}")
add_executable(version version.c)
target_link_libraries(version CUDA::cudart_static CUDA::cuda_driver CUDA::nvrtc CUDA::cublas)
add_executable(by_variables version.c)
target_include_directories(by_variables PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(by_variables ${CUDA_cudart_LIBRARY})
if(TARGET CUDA::cusparse)
  add_executable(sparse_first sparse.c)
  target_link_libraries(sparse_first CUDA::cusparse CUDA::cudart)
  add_executable(sparse_last sparse.c)
  target_link_libraries(sparse_last CUDA::cudart CUDA::cusparse)
endif()
"""
SPARSE = "#include <cusparse.h>\nint main(void) { return cudaFree(0) != 35 || sparse() != 7; }\n"
VERSION = "cudaSuccess: runtime 12090\n"


@pytest.fixture
def project(tmp_path):
    shutil.copy(ROOT / "docs/examples/consumer/version.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "sparse.c").write_text(SPARSE)
    return tmp_path


@pytest.fixture
def runtime(releases):
    return releases / "12.9/lib/libcudart.so.12"


@pytest.fixture
def toolkit(releases, runtime, tmp_path):
    """Its cuSPARSE names a header that the mirror has in quotes, as the real one does."""
    root = tmp_path / "toolkit"
    shutil.copytree(releases / "12.9/include", root / "include")
    (root / "include/cusparse.h").write_text('#include "cuda_runtime_api.h"\nint sparse(void);\n')
    (root / "lib64").mkdir()
    shutil.copy(runtime, root / "lib64/libcudart.so")
    (root / "sparse.c").write_text("int sparse(void) { return 7; }")
    run(
        "cc",
        "-shared",
        "-Wl,-soname,libcusparse.so",
        root / "sparse.c",
        "-o",
        root / "lib64/libcusparse.so",
    )
    (root / "bin").mkdir()
    (root / "bin/nvcc").write_text(
        "#!/bin/sh\necho 'Cuda compilation tools, release 12.9, V12.9.86'\n"
    )
    (root / "bin/nvcc").chmod(0o755)
    return root


def needed(program):
    return set(re.findall(r"NEEDED.*\[(lib(?:cu|nv)\w+)", run("readelf", "--dynamic", program)))


def cmake(project, libdir, *options):
    modules = f"-DCMAKE_MODULE_PATH={libdir}/cmake/cuhitch/modules"
    said = run("cmake", "-GNinja", "-Bbuild", modules, *options, ".", cwd=project)
    run("ninja", cwd=project / "build")
    return said


def test_find_package_gives_the_mirror_with_no_toolkit(project, libdir, runtime):
    hidden = [f"-DCMAKE_FIND_ROOT_PATH={project}"]
    hidden += [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("LIBRARY", "INCLUDE")]
    said = cmake(project, libdir, *hidden, "-DCUHITCH_SOURCE_VERSION=12040")
    assert "Version 12.4.0" in said
    assert "-DCUHITCH_SOURCE_VERSION=12040" in (project / "build/build.ninja").read_text()
    assert not (project / "build/sparse_first").exists()
    for program in (project / "build/version", project / "build/by_variables"):
        assert needed(program) == {"libcuhitch"}
        assert run(program, env={"CUHITCH_RUNTIME": str(runtime)}) == VERSION


def test_other_targets_come_from_a_toolkit_in_any_order_of_linking(project, libdir, toolkit):
    cmake(project, libdir, f"-DCUDAToolkit_ROOT={toolkit}")
    assert needed(project / "build/version") == {"libcuhitch"}
    for program in (project / "build/sparse_first", project / "build/sparse_last"):
        assert needed(program) == {"libcuhitch", "libcusparse"}
        run(program)


def test_a_makefiles_libraries_become_cuhitch(project, libdir, toolkit, runtime):
    recipe = f"$(CC) $(CFLAGS) -I{toolkit}/include $< $(LDFLAGS) -L{toolkit}/lib64"
    recipe += " -lcuda -lcudart -lnvrtc -lcublas"
    (project / "Makefile").write_text(f"version: version.c\n\t{recipe} -o $@\n")
    command = 'make CFLAGS="$(pkg-config --cflags cuhitch-cuda)"'
    command += ' LDFLAGS="$(pkg-config --libs cuhitch-cuda)"'
    run("sh", "-c", command, cwd=project, env={"PKG_CONFIG_PATH": str(libdir / "pkgconfig")})
    assert needed(project / "version") == {"libcuhitch"}
    env = {"CUHITCH_RUNTIME": str(runtime), "LD_LIBRARY_PATH": str(libdir)}
    assert run(project / "version", env=env) == VERSION


@pytest.mark.parametrize("is_static", [False, True])
def test_a_runtime_that_is_shipped_beside_the_program_is_used(
    project, prefix, libdir, runtime, is_static
):
    app = project / "app"
    (app / "lib").mkdir(parents=True)
    shutil.copy(runtime, app / "lib")
    shutil.copy(libdir / "libcuhitch.so.1", app / "lib")
    link = (
        [libdir / "libcuhitch.a", "-lstdc++", "-lm"] if is_static else [app / "lib/libcuhitch.so.1"]
    )
    headers = f"-I{prefix}/include/cuhitch-cuda"
    run(
        "cc", headers, project / "version.c", *link, "-Wl,-rpath,$ORIGIN/lib", "-o", app / "version"
    )
    # A user with only a driver has none of the variables that name a toolkit.
    assert (
        run("env", "-i", "CUHITCH_DRIVER=none", app.rename(project / "moved") / "version")
        == VERSION
    )
