"""Projects that know only NVIDIA's toolkit, built on the mirror with no edit."""

import re
import shutil

import pytest

from dev.places import ROOT
from dev.process import CommandError, attempt, run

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
# What every file that nvcc compiles does as the program starts.
BY_NVCC = "void __cudaRegisterFatBinary(void);\nvoid start(void) { __cudaRegisterFatBinary(); }\n"
CURE = "cuhitch toolkit DIR --from TOOLKIT"
VERSION = "cudaSuccess: runtime 12090\n"


@pytest.fixture
def project(tmp_path):
    shutil.copy(ROOT / "docs/examples/consumer/version.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "sparse.c").write_text(SPARSE)
    (tmp_path / "by_nvcc.c").write_text(BY_NVCC)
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


@pytest.mark.parametrize("kind", [[], ["-shared"]])
@pytest.mark.parametrize("is_runtime_first", [False, True])
def test_pkg_config_refuses_code_from_nvcc(project, libdir, runtime, kind, is_runtime_first):
    env = {"PKG_CONFIG_PATH": str(libdir / "pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "cuhitch-cuda", env=env).split()
    flags = [runtime, *flags] if is_runtime_first else [*flags, runtime]
    run("cc", "-fPIC", *kind, "version.c", *flags, cwd=project)
    status, output = attempt("cc", "-fPIC", *kind, "version.c", "by_nvcc.c", *flags, cwd=project)
    assert (status != 0, CURE in output) == (True, True), output


@pytest.mark.parametrize(
    "lines",
    [
        "target_sources(version PRIVATE by_nvcc.c)",
        "add_subdirectory(kernels)",
    ],
)
def test_the_cmake_module_refuses_code_from_nvcc(project, libdir, lines):
    # This stands in for nvcc, and for what CMake learns of it.
    (project / "kernels").mkdir()
    (project / "kernels/CMakeLists.txt").write_text(
        "set(CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR})\nenable_language(CUDA)\n"
    )
    (project / "kernels/CMakeDetermineCUDACompiler.cmake").write_text(
        'file(WRITE ${CMAKE_PLATFORM_INFO_DIR}/CMakeCUDACompiler.cmake "")\n'
        "set(CMAKE_CUDA_COMPILER /bin/true)\nset(CMAKE_CUDA_COMPILER_ENV_VAR CUDACXX)\n"
    )
    for name in ("CMakeCUDAInformation", "CMakeTestCUDACompiler"):
        (project / f"kernels/{name}.cmake").touch()
    (project / "CMakeLists.txt").write_text(PROJECT.partition("if(TARGET")[0] + lines)
    with pytest.raises(CommandError, match=CURE):
        cmake(project, libdir)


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
