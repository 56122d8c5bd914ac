"""What the Python package leans on, in the oldest PyTorch and CuPy that it supports.

The wheels are only read, so any platform's will do, and PyTorch's for macOS is the smallest.
"""

import re
import sys
import zipfile

import pytest

from dev.places import CACHE, ROOT
from dev.process import run

FOLDER = CACHE / "frameworks"
OURS = (ROOT / "src/bindings/python/cuhitch/_frameworks.py").read_text()


def wheel(name, version, platform):
    pattern = f"{name}-{version}-*.whl"
    if not any(FOLDER.glob(pattern)):
        options = ["--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--dest={FOLDER}"]
        run(sys.executable, "-m", "pip", "download", *options, platform, f"{name}=={version}")
    return zipfile.ZipFile(next(FOLDER.glob(pattern)))


@pytest.fixture(scope="module")
def torch():
    with wheel("torch", "2.1.0", "--platform=macosx_11_0_arm64") as archive:
        yield lambda file: archive.read(f"torch/{file}").decode()


def test_pytorch_2_1_has_each_name_that_is_used(torch):
    declared = torch("_C/__init__.pyi") + torch("_tensor.py")
    used = {*re.findall(r"\btensor\.(\w+)", OURS), *re.findall(r"\._C\.(\w+)", OURS)}
    assert {"is_neg", "data_ptr", "_increment_version", "_cuda_getCurrentRawStream"} < used
    for name in used:
        assert re.search(rf"^ *(def )?{name}(\(|:| =)", declared, re.M), name
    assert "def is_initialized(" in torch("cuda/__init__.py")
    assert "def disable(" in torch("compiler/__init__.py")


def test_pytorch_2_1_raises_the_version_of_one_tensor_at_a_time(torch):
    assert "def _increment_version(tensor: Tensor)" in torch("_C/__init__.pyi")


def test_cupy_12_has_each_name_that_is_used_and_no_device_for_its_current_stream():
    with wheel("cupy_cuda12x", "12.0.0", "--platform=manylinux2014_x86_64") as archive:
        stream, core, memory = (
            archive.read(f"cupy/{name}.cpython-311-x86_64-linux-gnu.so")
            for name in ("cuda/stream", "_core/core", "cuda/memory")
        )
    assert b"get_current_stream()" in stream
    for name in {*re.findall(r"\barray\.(\w+)", OURS), "_c_contiguous"} - {"is_tensor"}:
        assert name.encode() + b"\0" in core, name
    for name in re.findall(r"\barray\.data\.(\w+)", OURS):
        assert name.encode() + b"\0" in memory, name
