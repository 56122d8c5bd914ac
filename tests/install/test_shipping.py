"""The builds in docs/shipping-kernels.md must give the file that the command does."""

import shutil
import zipfile

import pytest

from dev import install
from dev.places import ROOT
from dev.process import run


@pytest.fixture
def example(prefix, releases, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=":")
    monkeypatch.setenv("CUHITCH_NVRTC", str(releases / "13.0/lib/libnvrtc.so.13"))
    folder = shutil.copytree(ROOT / "docs/examples/shipping", tmp_path / "my project")
    run("cuhitch", "compile", "scale.cu", "--arch=all", cwd=folder)
    return folder


@pytest.mark.parametrize("setup", [("meson", "setup", "out"), ("cmake", "-GNinja", "-Bout", ".")])
def test_a_build_system_makes_the_file(example, setup):
    run(*setup, cwd=example)
    run("ninja", "-C", example / "out")
    assert (example / "out/scale.fatbin").read_bytes() == (example / "scale.fatbin").read_bytes()


def test_a_wheel_holds_the_file(example, build, monkeypatch):
    python = install.pip("meson-python", "build") / "python"
    monkeypatch.setenv("PYTHONPATH", str(build / "src/bindings/python"))
    options = ("--wheel", "--no-isolation", "--skip-dependency-check")
    run(python, "-m", "build", *options, example / "wheel")
    [wheel] = example.glob("wheel/dist/*.whl")
    with zipfile.ZipFile(wheel) as files:
        assert files.read("scaler/scale.fatbin") == (example / "scale.fatbin").read_bytes()
