"""`cuhitch which`, on stand-ins for libraries in the folders of their wheels."""

import json
import os
import subprocess

import pytest

NVRTC = "int nvrtcVersion(int* a, int* b) { *a = 12; *b = 9; return 0; }"


@pytest.fixture
def put(tmp_path):
    def library(name, source, *options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-xc", "-", "-xnone"]
        subprocess.run([*command, *options, "-o", path], input=source, text=True, check=True)
        return path

    return library


@pytest.fixture
def which(tmp_path):
    def ask(name):
        env = {
            "LD_PRELOAD": os.environ["CUHITCH_TEST_NO_SYSTEM_CUDA"],
            "CUHITCH_PATH": str(tmp_path),
            "CUHITCH_CUDA_VERSION": "12",
            "CUHITCH_LOG": "search",
        }
        command = [os.environ["CUHITCH_TEST_COMMAND"], "which", name]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    return ask


def test_the_nvrtc_that_a_library_opens_later_is_loaded_with_it(put, which):
    nvrtc = put("nvidia/cuda_nvrtc/lib/libnvrtc.so.12", NVRTC)
    put("nvidia/cu12/lib/libcutensor.so.2", "int cutensorGetVersion(void) { return 20900; }")
    done = which("cutensor")
    assert (done.returncode, f"opening {nvrtc} for it" in done.stderr) == (0, True)


def test_a_wheel_of_nvjitlink_that_is_too_old_is_named_with_its_cure(put, which):
    old = put("nvidia/nvjitlink/lib/libnvJitLink.so.12", "int __nvJitLinkCreate_12_1;")
    source = "extern int __nvJitLinkCreate_12_4; int* use = &__nvJitLinkCreate_12_4;"
    put("nvidia/cusparse/lib/libcusparse.so.12", source, "-Wl,--no-as-needed", old)
    assert "pip install -U 'nvidia-nvjitlink-cu12" in which("cusparse").stderr


@pytest.mark.parametrize(
    ("name", "file", "number", "version"),
    [
        ("nccl", "libnccl.so.2", 2804, "2.8"),
        ("nccl", "libnccl.so.2", 22809, "2.28"),
        ("mathdx", "libmathdx.so.0", 500, "0.5"),
    ],
)
def test_a_version_is_read_as_its_library_counts(put, name, file, number, version):
    path = put(file, f"int {name}GetVersion(int* v) {{ *v = {number}; return 0; }}")
    env = {f"CUHITCH_{each}": "none" for each in ("DRIVER", "RUNTIME", "NVRTC")}
    command = [os.environ["CUHITCH_TEST_COMMAND"], "doctor", "--json", "--require", name]
    report = subprocess.check_output(command, env={**env, f"CUHITCH_{name.upper()}": path})
    assert json.loads(report)["libraries"][name]["version"] == version
