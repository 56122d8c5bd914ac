"""The Windows packages under Wine, with NVIDIA's own DLLs."""

import json
import os
import re
import shutil
import sys

import pytest
from user import ARRIVED, COMPILED, GEM, HERE, VERSION, User

from dev import cross
from dev.process import run

RELEASE = cross.WINDOWS.releases / "12.9"
PYTHON = [cross.WINE_RUN, cross.WINDOWS.python() / "python.exe", "-Xutf8"]


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def as_windows_sees(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture
def site(user, package):
    site = user.folder / "é 日本"
    windows = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"]
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-compile"]
    user.run(*pip, *windows, f"--target={site}", package("-cp311-abi3-win_amd64.whl"))
    return site


def test_nvrtc_on_path_is_found_though_the_dll_search_leaves_path_out(user, site):
    code = """if True:
        import ctypes, cuhitch
        assert ctypes.windll.kernel32.SetDefaultDllDirectories(0x1000)
        assert not ctypes.windll.kernel32.LoadLibraryW("nvrtc64_120_0.dll")
        assert cuhitch.compile("__global__ void k() {}", arch="sm_80").cubin
        print(cuhitch.library_info("nvrtc").path)
    """
    (user.folder / "program.py").write_text(code)
    folder = as_windows_sees(RELEASE / "bin")
    found = user.run(*PYTHON, "program.py", PYTHONPATH=as_windows_sees(site), WINEPATH=folder)
    assert found.strip() == rf"{folder}\nvrtc64_120_0.dll"


def test_the_wheel_compiles_with_the_nvrtc_beside_it_and_launches_by_its_extension(user, site):
    assert list(site.glob("*.dist-info/LICENSE.mingw-w64"))
    (site / "nvidia/cuda_nvrtc").mkdir(parents=True)
    (site / "nvidia/cuda_nvrtc/bin").symlink_to(RELEASE / "bin")
    folder = as_windows_sees(site)
    driver = os.environ["CUHITCH_TEST_FAKE_DRIVER"]
    said = user.run(*PYTHON, HERE / "scale.py", "fake", PYTHONPATH=folder, CUHITCH_DRIVER=driver)
    library = rf"{folder}\cuhitch\cuhitch.dll"
    assert said.splitlines() == [library, "with the extension", COMPILED, ARRIVED]


def test_the_extension_serves_every_python_from_3_11(site):
    built = [path.name for path in site.glob("cuhitch/*") if not path.suffix.startswith(".py")]
    assert sorted(built) == ["cuhitch.dll", "include", "py.typed"]
    described = run("x86_64-w64-mingw32-objdump", "-p", site / "cuhitch/_extension.pyd")
    imports = {name.lower() for name in re.findall(r"DLL Name: (\S+)", described)}
    assert imports == {"cuhitch.dll", "kernel32.dll", "msvcrt.dll", "python3.dll"}


def test_the_command_in_the_zip_compiles_a_kernel(user, package):
    shutil.unpack_archive(package("windows-x86_64.zip"), user.folder)
    prefix = user.folder / f"cuhitch-{VERSION}-windows-x86_64"
    doctor = [prefix / "bin/cuhitch.exe", "doctor", "--json"]
    report = json.loads(user.run(cross.WINE_RUN, *doctor, CUHITCH_PATH=str(RELEASE)))
    assert {check["name"]: check["result"] for check in report["checks"]}["compile"] == "passed"
    for name in ("lib/cuhitch.def", "lib/cuhitch.dll.a", "include/cuhitch-cuda/cuda.h"):
        assert (prefix / name).is_file()


def test_the_gem_holds_the_dll_of_the_zip(user, package):
    """No Ruby for Windows is at hand to load it."""
    gem = package("x64-mingw-ucrt.gem")
    assert "x64-mingw-ucrt" in user.run(*GEM, "specification", gem)
    user.run(*GEM, "unpack", gem)
    shutil.unpack_archive(package("windows-x86_64.zip"), user.folder)
    [ours] = user.folder.glob("*/lib/cuhitch/built/cuhitch.dll")
    [zipped] = user.folder.glob("*/bin/cuhitch.dll")
    assert len(list(user.folder.rglob("LICENSE.mingw-w64"))) == 2
    assert ours.read_bytes() == zipped.read_bytes()
