import json
import re
import shutil
import zipfile

import pytest
from user import COMPILED, FETCHED, GEM, VERSION, WHEEL

from dev import install, old_glibc, packages
from dev.places import CACHE, CUDA_RELEASES, ROOT
from dev.process import CommandError, run

GLIBC = re.compile(r"lib(c|m|dl|pthread|rt)\.so\.\d|ld-linux-.*")


@pytest.fixture(scope="module", params=["x86_64", "aarch64"])
def cpu(request):
    return request.param


@pytest.fixture(scope="module")
def binaries(cpu, package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("binaries")
    shutil.unpack_archive(package(f"manylinux*{cpu}.whl"), folder, "zip")
    shutil.unpack_archive(package(f"linux-{cpu}.tar.gz"), folder)
    prefix = folder / f"cuhitch-{VERSION}-linux-{cpu}"
    return {
        "library": prefix / "lib/libcuhitch.so.1",
        "command": prefix / "bin/cuhitch",
        "extension": folder / "cuhitch/_extension.abi3.so",
    }


@pytest.mark.parametrize("name", ["library", "command", "extension"])
def test_needs_only_glibc_2_17_and_nothing_of_this_machine(binaries, name):
    described = run("readelf", "--wide", "--dynamic", "--version-info", binaries[name])
    needed = {n for n in re.findall(r"\(NEEDED\).*\[(.*)\]", described) if not GLIBC.fullmatch(n)}
    assert needed == (set() if name == "library" else {"libcuhitch.so.1"})
    assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", described))) <= 17
    paths = re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", described)
    assert paths == {"command": ["$ORIGIN/../lib"], "extension": ["$ORIGIN"], "library": []}[name]
    content = binaries[name].read_bytes()
    assert [place for place in (ROOT, CACHE) if bytes(place) + b"/" in content] == []


def test_the_library_is_small_and_exports_just_the_locked_functions(binaries):
    library = binaries["library"]
    assert library.stat().st_size <= 2_200_000
    rows = [line.split() for line in run("nm", "--dynamic", "--defined-only", library).splitlines()]
    exported = [name.partition("@")[0] for _, kind, name in rows if kind not in "Ai"]
    locked = re.findall(r"^function (cuhitch_\w+):", (ROOT / "src/api/abi.lock").read_text(), re.M)
    assert locked
    assert sorted(exported) == sorted(locked)


def test_the_three_packages_hold_the_same_library(user, package, cpu, binaries):
    user.run(*GEM, "unpack", package(f"{cpu}-linux.gem"))
    copies = [*user.folder.rglob("*.so.1"), *binaries["extension"].parent.glob("*.so.1")]
    assert [copy.read_bytes() == binaries["library"].read_bytes() for copy in copies] == [True] * 2


def test_the_tarball_compiles_a_kernel_from_c(user, prefix):
    assert prefix.name == f"cuhitch-{VERSION}-linux-x86_64"
    assert sorted(path.name for path in prefix.iterdir()) == ["bin", "include", "lib", "share"]
    assert user.run(user.c_program(prefix, "compile.c")) == "_Z5twiceIfEvPT_\n"


def test_cmake_fetches_the_tarball(user, package):
    assert user.fetch_with_cmake(f"-DPREBUILT_URL={package('linux-x86_64.tar.gz')}") == FETCHED


def test_this_machines_compiler_links_the_static_library(user, prefix):
    source, archive = ROOT / "docs/examples/compile.c", prefix / "lib/libcuhitch.a"
    user.run("cc", source, f"-I{prefix}/include", archive, "-lstdc++", "-lm", "-ldl", "-pthread")
    assert user.run("./a.out") == "_Z5twiceIfEvPT_\n"


def test_the_command_compiles_a_kernel_on_a_real_glibc_2_17(user, prefix):
    # It is NVRTC that needs libstdc++.
    folder, cpp_runtime = old_glibc.libraries()
    loader = [folder / "ld-linux-x86-64.so.2", "--library-path", f"{folder}:{cpp_runtime}"]
    assert "release version 2.17" in user.run(*loader, folder / "libc.so.6")
    assert f"libc.so.6 => {folder}/" in user.run(*loader, "--list", prefix / "bin/cuhitch")
    report = json.loads(user.run(*loader, prefix / "bin/cuhitch", "doctor", "--json"))
    assert {check["name"]: check["result"] for check in report["checks"]}["compile"] == "passed"


def test_the_wheel_compiles_with_the_nvrtc_of_its_environment(user, package):
    user.pip_install("--no-index", package(WHEEL))
    [site] = user.folder.glob("venv/lib/python*/site-packages")
    for name in ("cuda_nvrtc", "cuda_runtime"):
        (site / "nvidia" / name).mkdir(parents=True)
        (site / "nvidia" / name / "lib").symlink_to(CUDA_RELEASES / "12.9/lib")
    del user.env["CUHITCH_NVRTC"]
    assert user.python() == [COMPILED]
    report = json.loads(user.run("venv/bin/python", "-m", "cuhitch", "--json"))
    assert report["nvrtc"]["version"] == "12.9"


def test_nuitka_finds_the_modules_that_are_imported_late(user, package):
    user.pip_install(f"--constraint={install.PINS}", package(WHEEL), "nuitka", "patchelf")
    (user.folder / "app.py").write_text("import cuhitch\n")
    nuitka = ["venv/bin/python", "-m", "nuitka", "--standalone", "--generate-c-only", "app.py"]
    user.run(*nuitka, PATH=f"{user.folder}/venv/bin:{user.env['PATH']}")
    found = {path.stem.rpartition(".")[2] for path in user.folder.glob("app.build/*.cuhitch.*.c")}
    assert found >= {"_buffer", "_program", "_flat_declarations", "_mirror_declarations", "raw"}


def test_the_wheel_works_as_nuitka_lays_it_out(user, package):
    """Nuitka copies what ldd finds for an extension, into the folder above the package."""
    user.pip_install("--no-index", package(WHEEL))
    [folder] = user.folder.glob("venv/lib/python*/site-packages/cuhitch")
    library = folder / "libcuhitch.so.1"
    assert f"=> {library} " in user.run("ldd", folder / "_extension.abi3.so")
    library.rename(folder.parent / library.name)
    assert user.python() == [COMPILED]


@pytest.mark.parametrize("major", [11, 12, 13])
def test_an_extra_brings_nvrtc_and_the_headers_that_kernels_use(user, package, major):
    user.pip_install(f"{package(WHEEL)}[cu{major}]")
    del user.env["CUHITCH_NVRTC"]
    headers = ("cuda_fp16.h", "cuda_bf16.h", "cuda/std/type_traits", "mma.h")
    source = "".join(f"#include <{name}>\n" for name in headers) + "__global__ void k(__half*) {}"
    code = f"""if True:
        import cuhitch
        assert cuhitch.compile({source!r}, arch="sm_80").cubin
        nvrtc = cuhitch.report(init=False)["nvrtc"]
        sets = [nvrtc["header_sets"][name]["path"] for name in ("runtime", "crt", "cccl")]
        print(nvrtc["version"], nvrtc["path"], *sets, sep="\\n")
    """
    version, *paths = user.run("venv/bin/python", "-c", code).splitlines()
    assert version.startswith(f"{major}.")
    assert [path for path in paths if not path.startswith(str(user.folder))] == []


def test_the_wheel_holds_the_whole_package_and_nothing_else(package, cpu, prefix):
    with zipfile.ZipFile(package(f"-cp311-abi3-manylinux*{cpu}.whl")) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    written = (ROOT / "src/bindings/python/cuhitch").glob("*.*")
    made = [
        "_flat_declarations.py",
        "_mirror_declarations.py",
        "_extension.abi3.so",
        "libcuhitch.so.1",
    ]
    names = {path.name for path in written} - {"meson.build"} | set(made)
    names |= {str(path.relative_to(prefix)) for path in (prefix / "include").rglob("*.*")}
    assert held == {f"cuhitch/{name}" for name in names}


def test_the_audit_refuses_a_wheel_that_needs_a_newer_glibc(user, package):
    user.run("wheel", "unpack", package(WHEEL))
    [folder] = user.folder.iterdir()
    (user.folder / "new.c").write_text("int getrandom(void); int f(void) { return getrandom(); }")
    user.run("cc", "-w", "-shared", "-fPIC", "new.c", "-o", folder / "cuhitch/libcuhitch.so.1")
    user.run("wheel", "pack", folder)
    with pytest.raises(CommandError, match="not manylinux_2_17_x86_64"):
        packages.audit(next(user.folder.glob("*.whl")), "x86_64")


def test_the_gem_compiles_a_kernel(user, package):
    user.gem_install(package("x86_64-linux.gem"))
    assert user.ruby() == [COMPILED]
