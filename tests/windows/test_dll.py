"""What is installed, and programs that each kind of Windows compiler builds against it."""

import os
import re
import shutil
from pathlib import Path

import pytest

from dev import cross
from dev.places import ROOT
from dev.process import run

HERE = Path(__file__).parent
MINGW = "x86_64-w64-mingw32-"
STRICT = ["-Wall", "-Wextra", "-Werror"]
MIRROR = ["cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "cuda_profiler_api.h", "nvrtc.h"]


@pytest.fixture
def includes(prefix):
    return [f"-I{prefix}/include", f"-I{prefix}/include/cuhitch-cuda"]


@pytest.fixture
def clang_cl(tmp_path):
    """Clang with MSVC's options, dialect and layouts, and what little of its library is needed."""
    library = tmp_path / "msvc"
    library.mkdir()
    for name in ("stdlib.h", "math.h"):
        (library / name).touch()
    (library / "utility").write_text("namespace std { template <class T> T&& forward(T&); }\n")
    options = ["--driver-mode=cl", "--target=x86_64-pc-windows-msvc", "/W4", "/WX"]
    return [os.environ["CUHITCH_TEST_CLANG"], *options, "/clang:-ffreestanding", f"/imsvc{library}"]


def standard_headers():
    text = "".join(path.read_text() for path in (ROOT / "include").rglob("*.hpp"))
    return sorted(set(re.findall(r"#include <(\w+)>", text)))


def described(path):
    return run(f"{MINGW}objdump", "--private-headers", path)


def imports(path):
    return {name.lower() for name in re.findall(r"DLL Name: (\S+)", described(path))}


def test_imports_only_what_windows_has(prefix):
    assert imports(prefix / "bin/cuhitch.dll") == {"advapi32.dll", "kernel32.dll", "msvcrt.dll"}
    assert imports(prefix / "bin/cuhitch.exe") == {"cuhitch.dll", "kernel32.dll", "msvcrt.dll"}


def test_exports_the_locked_functions_and_lists_them_in_the_def_file(prefix):
    locked = re.findall(r"^function (\w+):", (ROOT / "src/api/abi.lock").read_text(), re.MULTILINE)
    table = described(prefix / "bin/cuhitch.dll").partition("[Ordinal/Name Pointer] Table")[2]
    exported = re.findall(r"\[ *\d+\] (\S+)", table.partition("\n\n")[0])
    listed = (prefix / "lib/cuhitch.def").read_text().partition("EXPORTS")[2].split()
    assert "cuhitch_status_name" in locked
    assert sorted(exported) == sorted(listed) == sorted(locked)


def test_our_code_has_no_static_or_thread_local_destructors(prefix):
    symbols = run(f"{MINGW}nm", prefix / "lib/libcuhitch.a")
    assert " T cuhitch_status_name" in symbols
    assert re.findall(r".*(?:U atexit|__cxa_\w*atexit|_GLOBAL__sub_).*", symbols) == []


def test_survives_being_freed_under_a_thread_that_used_it(prefix, wine, folder):
    run(f"{MINGW}gcc-posix", *STRICT, HERE / "unload.c", "-o", folder / "unload.exe")
    shutil.copy(prefix / "bin/cuhitch.dll", folder)
    assert wine(folder / "unload.exe").stdout.strip() == b"survived"


def test_cmake_links_the_dll_and_the_static_library(prefix, wine, folder):
    target = ["-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={MINGW}gcc-posix"]
    options = ["-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
    run("cmake", "-S", ROOT / "docs/examples/consumer", "-B", folder, *target, *options)
    run("cmake", "--build", folder, "--target", "count_static", "version")
    assert wine("count_static.exe").stdout.startswith(b"No GPU: ")
    shutil.copy(prefix / "bin/cuhitch.dll", folder)
    assert "cuhitch.dll" in imports(folder / "version.exe")
    said = wine("version.exe", CUHITCH_PATH=str(cross.WINDOWS.releases / "12.9")).stdout
    assert said.strip() == b"cudaSuccess: runtime 12090"


def test_an_msvc_program_links_by_the_def_file(prefix, includes, clang_cl, wine, folder):
    linker = os.environ["CUHITCH_TEST_LINKER"]
    run(*clang_cl, *includes, "/c", "/GS-", "--", HERE / "msvc_program.c", cwd=folder)
    run(linker, f"/def:{prefix}/lib/cuhitch.def", "/machine:x64", "/out:cuhitch.lib", cwd=folder)
    options = ["/entry:start", "/subsystem:console", "/nodefaultlib"]
    run(linker, *options, "msvc_program.obj", "cuhitch.lib", cwd=folder)
    shutil.copy(prefix / "bin/cuhitch.dll", folder)
    wine("msvc_program.exe", status=118, CUHITCH_PATH=str(cross.WINDOWS.releases / "11.8"))


@pytest.mark.parametrize("language", [["/TC"], ["/TP", "/std:c++17", "/permissive-"]], ids=str)
def test_each_c_header_suits_msvc(prefix, includes, clang_cl, tmp_path, language):
    flat = [f"cuhitch/{path.name}" for path in (prefix / "include/cuhitch").glob("*.h")]
    sources = [tmp_path / f"{number}.c" for number in range(len(flat + MIRROR))]
    for source, header in zip(sources, flat + MIRROR, strict=True):
        source.write_text(f"#include <{header}>\nint anything;\n")
    run(*clang_cl, *includes, *language, "/Zs", "--", *sources)


def test_the_headers_survive_the_macros_of_windows_h(includes, tmp_path):
    headers = ["windows.h", "cuhitch/cuhitch.hpp", *MIRROR]
    # MSVC's library, unlike mingw's, leaves these two of windows.h defined.
    macros = "".join(f"#include <{name}>\n" for name in standard_headers())
    macros += "#define min(a, b) !\n#define max(a, b) !\n"
    (tmp_path / "all.cpp").write_text(macros + "".join(f"#include <{h}>\n" for h in headers))
    run(
        f"{MINGW}g++-posix", "-std=c++17", "-fsyntax-only", *STRICT, *includes, tmp_path / "all.cpp"
    )


def structs_unchanged_since_13_0():
    for table in ("driver", "runtime"):
        text = (ROOT / f"src/api/{table}.tsv").read_text()
        rows = re.findall(r"(?m)^record\t(\w+ \w+)\t(\S+)-\t\w+\.h", text)
        yield from (
            name for name, first in rows if float(first) <= 13.0 and "egl" not in name.lower()
        )


def test_msvc_mingw_and_nvidia_agree_on_each_struct(includes, clang_cl, tmp_path):
    nvidia = cross.WINDOWS.releases / "13.0/include"
    checks = [
        f"{ask}({name})"
        for name in structs_unchanged_since_13_0()
        for ask in ("sizeof", "_Alignof")
    ]
    source = tmp_path / "sizes.c"
    text = (
        f"#include <cuda.h>\n#include <cuda_runtime_api.h>\nint sizes[] = {{{', '.join(checks)}}};"
    )
    source.write_text(text)

    def sizes(assembly):
        table = assembly.partition("sizes:")[2].partition("\n\n")[0]
        return dict(zip(checks, re.findall(r"\.long\s+(\d+)", table), strict=True))

    to_assembly = ["/std:c11", "/c", "/w", "/clang:-S", "/clang:-o-", "--", source]
    expected = sizes(run(*clang_cl, f"-I{nvidia}", *to_assembly))
    assert expected["sizeof(struct long2)"] == "8"
    assert sizes(run(*clang_cl, *includes, *to_assembly)) == expected
    assert sizes(run(f"{MINGW}gcc-posix", *includes, "-S", "-o-", source)) == expected
