import ctypes
import gc
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

SOURCE = """
#include <cuda_fp16.h>
struct Pair { int count; float weight; };
__device__ int counter = 7;
extern "C" __global__ void nothing() {}
extern "C" __global__ void count() { atomicAdd(&counter, 1); }
extern "C" __global__ void scale(float factor, float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= factor;
}
extern "C" __global__ void slow_fill(float* x, float value, long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
  x[threadIdx.x] = value;
}
extern "C" __global__ void mixed(double* out, signed char a, unsigned short b, int c,
                                 unsigned long long d, float e, double f, bool g, __half h) {
  const double all[] = {1.0 * a, 1.0 * b, 1.0 * c, 1.0 * d, e, f, 1.0 * g, __half2float(h)};
  for (int i = 0; i < 8; ++i) out[i] = all[i];
}
extern "C" __global__ void paired(float* out, Pair pair) { *out = pair.count * pair.weight; }
template <class T> __global__ void store(T* out, T value) { *out = value; }
"""


def pytest_addoption(parser):
    parser.addoption("--path", choices=["extension", "ctypes"], default="extension")


def pytest_configure(config):
    """For ctypes, puts a copy of the package that lacks the extension first on the path."""
    if config.getoption("--path") == "ctypes":
        folder = tempfile.mkdtemp()
        config.add_cleanup(lambda: shutil.rmtree(folder))
        package = Path(importlib.util.find_spec("cuhitch").origin).parent
        shutil.copytree(package, f"{folder}/cuhitch", ignore=shutil.ignore_patterns("_extension*"))
        sys.path.insert(0, folder)
        os.environ["PYTHONPATH"] = folder


@pytest.fixture(scope="session", autouse=True)
def _device():
    import cuhitch

    if not os.environ.get("CUHITCH_DRIVER") and not cuhitch.available():
        pytest.skip("there is no GPU")


@pytest.fixture(autouse=True)
def _stressed_collector():
    """Collects at every chance. What pytest made earlier is set aside, to keep that quick."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(1, 1, 1)
    yield
    gc.set_threshold(*thresholds)
    gc.enable()
    gc.collect()


@pytest.fixture
def no_collector():
    gc.disable()


@pytest.fixture(scope="session")
def program():
    import cuhitch

    return cuhitch.compile(SOURCE, names=["store<double>"])


@pytest.fixture
def python(tmp_path):
    """Runs Python with these arguments, or with one piece of code, in a process of its own."""

    def run(*arguments, status=0, **variables):
        if "\n" in str(arguments[0]):
            arguments = ("-c", textwrap.dedent(arguments[0]), *arguments[1:])
        result = subprocess.run(
            [sys.executable, *arguments],
            env={**os.environ, **{name: str(value) for name, value in variables.items()}},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert status != 0 or result.stderr == ""
        return result.stdout.strip()

    return run


@pytest.fixture
def is_allocated():
    """Asks the driver whether an address is still its memory."""
    from cuhitch import raw, synchronize

    def ask(address):
        # Garbage whose address is known goes only now.
        synchronize()
        question, kind = ctypes.c_int(raw.CU_POINTER_ATTRIBUTE_MEMORY_TYPE), ctypes.c_uint()
        answers = (ctypes.c_void_p * 1)(ctypes.addressof(kind))
        raw.check(raw.cuPointerGetAttributes(1, ctypes.byref(question), answers, address))
        return kind.value != 0

    return ask


@pytest.fixture
def examples():
    return Path(__file__).parents[3] / "docs/examples"
