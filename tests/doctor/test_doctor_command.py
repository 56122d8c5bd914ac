"""The built `cuhitch doctor`, on a machine that seems to have no CUDA of its own."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

RELEASES = Path(os.environ["CUHITCH_TEST_RELEASES"])


def in_releases(file):
    if not (RELEASES / file.partition("/")[0]).exists():
        pytest.skip("needs a CUDA release that tools/test --all fetches")
    return RELEASES / file


def cuhitch(*words, **variables):
    env = {"LD_PRELOAD": os.environ["CUHITCH_TEST_NO_SYSTEM_CUDA"], **variables}
    command = [os.environ["CUHITCH_TEST_COMMAND"], *words]
    return subprocess.run(
        command, env=env, capture_output=True, encoding="utf-8", timeout=120, check=False
    )


def report(**variables):
    done = cuhitch("doctor", "--json", **variables)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return json.loads(done.stdout)


def codes(found):
    return [problem["code"] for problem in found["problems"]]


def results(found):
    return {check["name"]: check["result"] for check in found["checks"]}


@pytest.mark.parametrize("release", ["11.8", "12.9", "13.0"])
def test_cuda_home_alone_chooses_the_toolkit(release):
    found = report(CUDA_HOME=RELEASES / release)
    for library in (found["runtime"], found["nvrtc"]):
        assert library["loaded"] is True
        assert library["version"] == release
        assert Path(library["path"]).parent == RELEASES / release / "lib"
        [candidate] = library["candidates"]
        assert candidate["path"] == library["path"]
        assert (candidate["source"], candidate["chosen"]) == ("CUDA_HOME", True)
        assert candidate["reason"]
    assert found["nvrtc"]["include_dirs"][0] == str(RELEASES / release / "include")
    assert results(found) == {"compile": "passed", "launch": "skipped"}
    assert found["checks"][0]["detail"].endswith(f"NVRTC {release}")
    assert codes(found) == ["no-driver"]


def test_a_set_of_headers_that_is_missing_is_named_with_its_cure(tmp_path):
    shutil.copytree(in_releases("12.9/lib"), tmp_path / "lib")
    ignored = shutil.ignore_patterns("crt", "cuda", "cub", "thrust")
    shutil.copytree(RELEASES / "12.9/include", tmp_path / "include", ignore=ignored)
    found = report(CUHITCH_PATH=tmp_path)
    sets = found["nvrtc"]["header_sets"]
    assert [name for name in sets if sets[name]["result"] == "passed"] == ["runtime"]
    [problem] = (one for one in found["problems"] if one["code"] == "missing-headers")
    assert "CCCL" in problem["message"]
    assert '"nvidia-cuda-nvcc-cu12==12.9.*" "nvidia-cuda-cccl-cu12==12.9.*"' in problem["advice"]

    found = report(CUHITCH_PATH=tmp_path, CUDA_HOME=RELEASES / "12.9")
    assert codes(found) == ["no-driver"]
    assert found["nvrtc"]["header_sets"]["cccl"] == {
        "path": str(RELEASES / "12.9/include"),
        "version": "12.9",
        "reason": "CUDA_HOME, NVRTC's release",
        "result": "passed",
    }


def test_the_advice_names_the_setting_that_rules_out_every_toolkit():
    found = report(CUDA_HOME=RELEASES / "12.9", CUHITCH_CUDA_VERSION="13")
    assert codes(found) == ["no-driver", "no-nvrtc", "no-runtime"]
    for problem in found["problems"][1:]:
        assert re.match("Install CUDA 13 .* unset CUHITCH_CUDA_VERSION", problem["advice"])


def test_a_compile_too_passes_over_an_nvrtc_with_the_builtins_of_another_release(tmp_path):
    shutil.copy(in_releases("12.4/lib/libnvrtc.so.12"), tmp_path)
    builtins = "libnvrtc-builtins.so.12.9"
    (tmp_path / builtins).symlink_to(RELEASES / "12.9/lib" / builtins)
    places = f"{tmp_path}:{RELEASES / '12.9'}"
    assert report(CUHITCH_PATH=places)["nvrtc"]["version"] == "12.9"
    done = cuhitch("compile", os.devnull, "--arch=compute_80", "-o", "-", CUHITCH_PATH=places)
    assert "release 12.9" in done.stdout, done.stderr


def test_with_no_cuda_at_all_it_gives_advice_and_exits_with_0():
    found = report()
    assert found["schema"] == 1
    absent = {"loaded": False, "path": None, "version": None, "candidates": []}
    for name in ("driver", "runtime", "nvrtc"):
        assert {key: found[name][key] for key in absent} == absent
    assert found["devices"] == found["nvrtc"]["include_dirs"] == []
    assert results(found) == {"compile": "skipped", "launch": "skipped"}
    assert codes(found) == ["no-driver", "no-nvrtc", "no-runtime"]
    assert all(problem["message"] and problem["advice"] for problem in found["problems"])


def test_text_ends_with_the_verdict_and_the_next_step():
    done = cuhitch("doctor")
    assert done.returncode == 0
    assert re.search(r"\[no-driver\].*\n\nVerdict +Kernels .*\nNext step +If this", done.stdout)
    assert max(map(len, done.stdout.splitlines())) <= 100


@pytest.mark.parametrize("part", ["gpu", "runtime", "nvrtc"])
def test_requirement_that_is_not_met_exits_with_1(part):
    done = cuhitch("doctor", "--json", "--require", part)
    assert done.returncode == 1
    assert json.loads(done.stdout)["unmet_requirements"] == [part]


def test_requirements_that_are_met_exit_with_0_and_devices_are_listed():
    words = ["doctor", "--json", "--require", "gpu", "--require", "runtime"]
    fake = os.environ["CUHITCH_TEST_FAKE_DRIVER"]
    done = cuhitch(*words, CUHITCH_DRIVER=fake, CUDA_HOME=RELEASES / "12.9", CUHITCH_NVRTC="none")
    assert done.returncode == 0
    [device] = json.loads(done.stdout)["devices"]
    assert (device["index"], device["name"], device["arch"]) == (0, "Fake GPU 0", "sm_90")


def test_help_and_version():
    version = (Path(__file__).parents[2] / "VERSION").read_text()
    for words, expected in [
        (["--version"], f"cuhitch {version}"),
        (["--help"], "doctor"),
        (["doctor", "--help"], "--require"),
    ]:
        done = cuhitch(*words)
        assert (done.returncode, done.stderr) == (0, "")
        assert expected in done.stdout


@pytest.mark.parametrize(
    "line",
    [
        "--jsno",
        "nurse",
        "doctor --jsno",
        "doctor --require",
        "doctor --require cpu",
        "doctor x",
        "which cpu",
    ],
)
def test_wrong_word_is_named_and_exits_with_2(line):
    done = cuhitch(*line.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert f"'{line.split()[-1]}'" in done.stderr.replace('"', "'")


def test_any_bytes_in_a_path_leave_the_json_valid_and_the_terminal_alone(tmp_path):
    folder = tmp_path / os.fsdecode(b'a"\\\n\x1b[2J\xff\xe5\xb7\xa5')
    folder.mkdir()
    (folder / "libcudart.so.12").symlink_to(RELEASES / "12.9/lib/libcudart.so.12")
    path = report(CUDA_HOME=folder)["runtime"]["path"]
    assert path == f'{tmp_path}/a"\\\n\x1b[2J\ufffd\u5de5/libcudart.so.12'
    done = cuhitch("doctor", CUDA_HOME=folder, CUHITCH_LOG="search")
    assert "\x1b" not in done.stdout + done.stderr


def test_log_shows_what_the_report_shows(tmp_path):
    (tmp_path / "libcudart.so.13").touch()
    done = cuhitch(
        "doctor",
        "--json",
        CUHITCH_LOG="search",
        CUHITCH_PATH=f"{tmp_path}:{tmp_path}/gone:{RELEASES}/12.9:{RELEASES}/13.0",
        CUHITCH_NVRTC="none",
    )
    found = json.loads(done.stdout)
    assert len(found["runtime"]["candidates"]) == 3
    lines = done.stderr.splitlines()
    for one in found["runtime"]["candidates"]:
        verb = "chose" if one["chosen"] else "passed over"
        assert f"cuhitch: runtime: {verb} {one['path']} (CUHITCH_PATH): {one['reason']}" in lines
    [note] = found["notes"]
    assert f"cuhitch: runtime: {note}" in lines


def test_truncated_driver_on_the_real_library_path_crashes_nothing(tmp_path):
    with in_releases("conda/driver-575/lib/libcuda.so.1").open("rb") as driver:
        (tmp_path / "libcuda.so.1").write_bytes(driver.read(1 << 20))
    found = report(LD_LIBRARY_PATH=tmp_path, CUDA_HOME=RELEASES / "12.9")
    assert "truncated" in found["driver"]["candidates"][0]["reason"]
    assert results(found)["compile"] == "passed"


def test_the_cure_for_nvrtc_11_0_works():
    home = in_releases("conda/11.0")
    problem = report(CUDA_HOME=home)["problems"][0]
    assert problem["code"] == "missing-builtins"
    assert "first in LD_LIBRARY_PATH" in problem["advice"]
    found = report(CUDA_HOME=home, LD_LIBRARY_PATH=home / "lib")
    assert found["nvrtc"]["version"] == "11.0"
    assert results(found)["compile"] == "passed"
