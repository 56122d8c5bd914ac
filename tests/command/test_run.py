"""`cuhitch run`, on libraries that only tell where they are."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

COMMAND = os.environ["CUHITCH_TEST_COMMAND"]
OPENER = r"""#include <dlfcn.h>
#include <stdio.h>
int main(int count, char** names) {
  for (int i = 1; i < count; ++i) {
    void* library = dlopen(names[i], RTLD_NOW);
    const char* place = library ? dlsym(library, "place") : 0;
    puts(place ? place : "absent");
  }
}
"""


def compile_c(source, *options):
    subprocess.run(["cc", "-xc", "-", "-xnone", *options], input=source, text=True, check=True)


def library(path, place, *needs):
    path.parent.mkdir(parents=True, exist_ok=True)
    linked = ["-Wl,--no-as-needed", *needs, "-o", path]
    compile_c(f'const char place[] = "{place}";', "-shared", f"-Wl,-soname,{path.name}", *linked)
    return path


def toolkit(folder, major, place):
    library(folder / f"libcudart.so.{major}", place)
    twin = library(folder / f"libcublasLt.so.{major}", place)
    library(folder / f"libcublas.so.{major}", place, twin)
    library(folder / "libcudnn.so.9", place)
    library(folder / "libcudnn_ops.so.9", place, twin)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Wheels for CUDA 12 in a virtual environment, and a toolkit of 13 with another library."""
    root = tmp_path_factory.mktemp("a user's world")
    wheels = root / "venv/lib/python3.11/site-packages/nvidia"
    twin = library(wheels / "cublas/lib/libcublasLt.so.12", "wheel")
    library(wheels / "cublas/lib/libcublas.so.12", "wheel", twin)
    library(wheels / "cudnn/lib/libcudnn.so.9", "wheel", twin)
    library(wheels / "cudnn/lib/libcudnn_ops.so.9", "wheel", twin)
    library(wheels / "cuda_nvrtc/lib/libnvrtc.so.12", "wheel")
    library(wheels / "cuda_nvrtc/lib/libnvrtc-builtins.so.12.4", "wheel")
    (root / "venv/pyvenv.cfg").touch()
    (root / "venv/bin").mkdir()
    compile_c(OPENER, "-ldl", "-o", root / "venv/bin/opener")
    toolkit(root / "cuda/lib64", 13, "toolkit")
    library(root / "cuda/lib64/libother.so.1", "toolkit")
    return root


@pytest.fixture
def env(world, tmp_path):
    return {
        "LD_PRELOAD": os.environ["CUHITCH_TEST_NO_SYSTEM_CUDA"],
        "PATH": f"{world}/venv/bin:/usr/bin:/bin",
        "CUDA_HOME": str(world / "cuda"),
        "CUHITCH_CACHE_DIR": str(tmp_path / "it's a cache"),
    }


@pytest.fixture
def run(env):
    def start(*words, **variables):
        words, all_variables = [COMMAND, "run", *words], {**env, **variables}
        return subprocess.run(words, env=all_variables, capture_output=True, text=True, check=False)

    return start


def places(done):
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_the_wheels_of_the_programs_own_environment_are_found_with_their_parts(run):
    names = ["libcudnn.so.9", "libcudnn_ops.so.9", "libcublas.so", "libnvrtc-builtins.so.12.4"]
    assert places(run("--", "opener", *names)) == ["wheel"] * 4


def test_every_major_is_reachable_and_no_other_file_of_their_folders(run):
    names = ["libcublas.so.12", "libcublas.so.13", "libother.so.1"]
    assert places(run("opener", *names)) == ["wheel", "toolkit", "absent"]


def test_a_shared_name_goes_to_the_major_that_the_program_links(run, world):
    program = world / "venv/bin/for_13"
    compile_c(OPENER, "-Wl,--no-as-needed", world / "cuda/lib64/libcudart.so.13", "-o", program)
    assert places(run(program, "libcudnn.so.9", "libcudnn_ops.so.9")) == ["toolkit"] * 2


def test_the_variable_for_the_version_chooses_the_set(run):
    done = run("opener", "libcudnn.so.9", "libcudnn_ops.so.9", CUHITCH_CUDA_VERSION="13")
    assert places(done) == ["toolkit"] * 2


def test_strays_on_the_paths_do_not_mix_with_a_set(run, tmp_path):
    for name in ("libcublasLt.so.12", "libcudnn_ops.so.9", "libmine.so"):
        library(tmp_path / "stray" / name, "stray")
    paths = dict.fromkeys(["CUHITCH_PATH", "LD_LIBRARY_PATH"], str(tmp_path / "stray"))
    done = run("opener", "libcublasLt.so.12", "libcudnn_ops.so.9", "libmine.so", **paths)
    assert places(done) == ["wheel", "wheel", "stray"]


def test_what_a_program_ships_stays_its_own(run, tmp_path):
    toolkit(tmp_path / "app/libs", 13, "shipped")
    compile_c(OPENER, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/libs", "-o", tmp_path / "app/program")
    assert places(run(tmp_path / "app/program", "libcublas.so.13")) == ["shipped"]


def test_a_driver_off_the_loaders_path_is_linked(run, tmp_path):
    driver = tmp_path / "libcuda.so.1"
    source = (
        'const char place[] = "driver"; int cuDriverGetVersion(int* v) { return !(*v = 13000); }'
    )
    compile_c(source, "-shared", "-Wl,-soname,libcuda.so.1", "-o", driver)
    assert places(run("opener", "libcuda.so.1", CUHITCH_DRIVER=str(driver))) == ["driver"]


def test_arguments_and_the_exit_status_pass_unchanged(run):
    words = ["--help", "", "a b", "--", "$HOME", "--print"]
    done = run("sh", "-c", 'printf "[%s]" "$@"; exit 42', "sh", *words)
    assert (done.returncode, done.stdout) == (42, "".join(f"[{word}]" for word in words))


def test_a_signal_reaches_the_program(env):
    words = [COMMAND, "run", "--", "sh", "-c", "echo $$; exec sleep 60"]
    with subprocess.Popen(words, env=env, stdout=subprocess.PIPE) as process:
        assert int(process.stdout.readline()) == process.pid
        process.terminate()
        assert process.wait() == -signal.SIGTERM


def test_the_printed_setting_serves_a_shell_and_can_be_made_again(run, env, tmp_path):
    script = '''for round in 1 2; do eval "$("$0" run --links "$1" --print opener)"; done
        opener libcudnn_ops.so.9 libnvrtc-builtins.so.12.4; echo "$LD_LIBRARY_PATH"'''
    folder = tmp_path / "the user's `links`"
    printed = subprocess.check_output(["sh", "-c", script, COMMAND, folder], env=env, text=True)
    assert printed == f"wheel\nwheel\n{folder}\n"
    done = run("--dockerfile", "--links", tmp_path / "links", LD_LIBRARY_PATH="/mine")
    assert done.stdout == f"ENV LD_LIBRARY_PATH='{tmp_path}/links:/mine'\n"


def test_a_named_folder_loses_the_links_that_are_out_of_date(run, tmp_path):
    places(run("--print", "--links", tmp_path, "opener"))
    assert (tmp_path / "libcublas.so.12").exists()
    places(run("--print", "--links", tmp_path, "opener", CUHITCH_CUDA_VERSION="13"))
    assert not (tmp_path / "libcublas.so.12").is_symlink()


def test_the_users_links_in_a_named_folder_stay(run, tmp_path):
    places(run("--print", "--links", tmp_path, "opener"))
    (tmp_path / "libcublas.so.12").unlink()
    mine = {"libmine.so": "elsewhere", "libcublas.so.12": "patched", "folder": "."}
    for name, target in mine.items():
        (tmp_path / name).symlink_to(target)
    places(run("--print", "--links", tmp_path, "opener", CUHITCH_CUDA_VERSION="13"))
    before = {path.name: str(path.readlink()) for path in tmp_path.glob("[!.]*")}
    assert mine.items() < before.items()
    done = run("--print", "--links", tmp_path, "opener")
    assert done.returncode == 1
    assert f"cuhitch did not make {tmp_path}/libcublas.so.12" in done.stderr
    assert {path.name: str(path.readlink()) for path in tmp_path.glob("[!.]*")} == before


def test_a_folder_of_the_users_is_left_alone(run, tmp_path):
    (tmp_path / "libcublas.so.13").symlink_to("mine")
    done = run("--links", tmp_path, "true")
    assert (done.returncode, os.listdir(tmp_path)) == (1, ["libcublas.so.13"])
    assert "holds files that cuhitch did not make" in done.stderr
    assert (tmp_path / "libcublas.so.13").readlink() == Path("mine")


def test_a_cache_that_others_can_write_to_is_refused(run, tmp_path):
    tmp_path.chmod(0o777)
    done = run("true", CUHITCH_CACHE_DIR=str(tmp_path))
    assert (done.returncode, "other users can write" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("words", "variables", "status", "message"),
    [
        ([], {}, 2, "missing PROGRAM"),
        (["--", "no-such-program"], {}, 127, "cannot run no-such-program: No such file"),
        (["/etc/passwd"], {}, 126, "cannot run /etc/passwd: Permission denied"),
        (["--links", "a:b", "true"], {}, 1, "LD_LIBRARY_PATH cannot name"),
        (["true"], {"CUHITCH_CUDNN": "/no/libcudnn.so.9"}, 1, "CUHITCH_CUDNN names /no/libcudnn"),
        (["true"], {"CUHITCH_CACHE_DIR": "/dev/null/cache"}, 1, "set CUHITCH_CACHE_DIR"),
    ],
)
def test_a_mistake_is_named(run, words, variables, status, message):
    done = run(*words, **variables)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
