"""Real wheels of NVIDIA's libraries for CUDA 11, 12 and 13, installed into one environment."""

import json
import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from built import BUILD, RELEASES

from dev.library_wheels import FOLDER
from dev.places import ROOT
from dev.process import run
from fetch_cuda import RELEASE_OF_MAJOR
from generator.plan import make_plan

PRELUDE = """
import ctypes, json, cuhitch
def mapped():
    paths = {line.split()[-1] for line in open("/proc/self/maps")}
    paths = {path for path in paths if "/libcu" in path or "/libnv" in path}
    return sorted(path for path in paths if "cuhitch" not in path.rpartition("/")[2])
def failure(work):
    try: work()
    except cuhitch.Error as error: return str(error)
def answer(*values): print(json.dumps(values))
"""


def install(wheel, site):
    """As pip would, but for the bytes, which are shared."""
    shutil.copytree(wheel, site, copy_function=link, dirs_exist_ok=True)


def link(source, target):
    Path(target).unlink(missing_ok=True)
    os.link(source, target)


@pytest.fixture(scope="session")
def plan():
    return make_plan(ROOT)


@pytest.fixture(scope="session")
def scratch():
    """Beside the wheels, since a hard link cannot leave their file system."""
    folder = FOLDER / f".scratch-{os.getpid()}"
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def site(scratch):
    """cuDNN 9 has the same files for CUDA 12 and 13, so that of 13 is in a second folder."""
    for major, release in RELEASE_OF_MAJOR.items():
        for wheel in (FOLDER / major).iterdir():
            install(wheel, scratch / ("second" if "cudnn-cu13" in wheel.name else "site"))
        for file in (RELEASES / release / "lib").glob("lib*.so*"):
            own = "cuda_runtime" if "cudart" in file.name else "cuda_nvrtc"
            folder = scratch / "site/nvidia" / ("cu13" if major == "13" else own) / "lib"
            folder.mkdir(parents=True, exist_ok=True)
            link(file, folder / file.name)
    # The second overwrote the first, which has the same file.
    shutil.rmtree(next(scratch.glob("site/nvidia_curand_cu11-*")))
    return scratch / "site"


@pytest.fixture(scope="session")
def older(scratch):
    """A folder of files that bear the names of CUDA 12's, and are older or no use."""
    folder = scratch / "older"
    folder.mkdir(parents=True)
    link(
        next(FOLDER.glob("older/*/nvidia/*/lib/libnvJitLink.so.12")), folder / "libnvJitLink.so.12"
    )
    for name in ("libcublasLt.so.12", "libcudnn_graph.so.9"):
        run("cc", "-shared", f"-Wl,-soname,{name}", "-xc", os.devnull, "-o", folder / name)
    return folder


@pytest.fixture
def python(site, older):
    """Runs code in that environment, and returns what it gives to answer()."""

    def ask(code, **variables):
        paths = [BUILD / "src/bindings/python", site, site.with_name("second")]
        env = {
            "PYTHONPATH": os.pathsep.join(map(str, paths)),
            "LD_LIBRARY_PATH": str(older),
            "CUHITCH_DRIVER": "none",
            "CUHITCH_CACHE_MAX_MB": "0",
            **{name: str(value) for name, value in variables.items()},
        }
        return json.loads(run(sys.executable, "-c", PRELUDE + textwrap.dedent(code), env=env))

    return ask
