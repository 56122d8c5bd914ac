"""`cuhitch compile` and `cuhitch cache`, with a real NVRTC."""

import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

KERNEL = b'extern "C" __global__ void k(int* p) { *p = 70001; }\n'
ELF = b"\x7fELF"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUHITCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CUHITCH_CACHE_MAX_MB", raising=False)
    Path("k.cu").write_bytes(KERNEL)


def cuhitch(*words, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": b"", **options}
    done = subprocess.run([os.environ["CUHITCH_TEST_COMMAND"], *words], check=False, **options)
    assert done.returncode == status, done.stderr
    return done


def build(*words, **options):
    return cuhitch("compile", "--arch", "sm_80", *words, **options)


def info():
    lines = cuhitch("cache", "info").stdout.decode().splitlines()
    return {key: value.strip() for key, value in (line.split(":", 1) for line in lines)}


def test_writes_a_fatbinary_for_several_architectures_or_under_that_name():
    magic = bytes.fromhex("50ed55ba")
    build("k.cu", "--arch", "sm_90")
    assert Path("k.fatbin").read_bytes().startswith(magic)
    assert Path("k.fatbin").read_bytes().count(ELF) == 2
    build("k.cu", "-o", "one.fatbin")
    assert Path("one.fatbin").read_bytes().startswith(magic)
    assert b"several architectures" in build("k.cu", "--arch=sm_90", "-ok.cubin", status=1).stderr


def test_writes_a_cubin_named_after_the_source_and_prints_nothing():
    done = build("k.cu")
    assert done.stdout + done.stderr == b""
    assert Path("k.cubin").read_bytes().startswith(ELF)
    assert build("k.cu", "-o", "-").stdout == Path("k.cubin").read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_dies_by_a_signal_that_comes_during_the_compile(number):
    Path("slow.cu").write_bytes(b"#include <cub/cub.cuh>\n" + KERNEL)
    command = [os.environ["CUHITCH_TEST_COMMAND"], "compile", "--arch=sm_80", "slow.cu"]
    default = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, preexec_fn=default) as process:  # noqa: PLW1509
        time.sleep(0.5)
        process.send_signal(number)
    assert process.returncode == -number


def test_writes_ptx_when_the_flag_the_name_or_the_architecture_asks():
    assert b".entry k" in build("k.cu", "--ptx", "-o", "-").stdout
    build("k.cu", "-o", "named.ptx")
    assert b".entry k" in Path("named.ptx").read_bytes()
    cuhitch("compile", "k.cu", "--arch=compute_75")
    assert b".target sm_75" in Path("k.ptx").read_bytes()
    failed = cuhitch("compile", "k.cu", "--arch=compute_75", "-o", "k.cubin", status=1)
    assert b"PTX alone" in failed.stderr


def test_reads_standard_input_and_keeps_warnings_out_of_the_code():
    done = build("-", input=b"#warning careful\n" + KERNEL)
    assert done.stdout.startswith(ELF)
    assert b"stdin(1): warning" in done.stderr


def test_warns_of_an_empty_source():
    assert b"warning: stdin is empty" in build("-").stderr


def test_passes_folders_macros_options_and_names():
    for name, text in {
        "my src/t.cu": '#include "near.h"\n#include <far.h>\n'
        "template <class T> __global__ void set(T* p) { *p = NEAR + FAR + SUM(1, 2) + ON + MORE; }",
        "my src/near.h": "#define NEAR 70000",
        "-/far.h": "#define FAR 100",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    words = ["my src/t.cu", "-I", "-", "-D", "SUM(a,b)=a + b", "-DON", "--option=-DMORE=20"]
    done = build(*words, "--instantiate", "set<int>", "--ptx")
    assert done.stdout == b"_Z3setIiEvPT_ set<int>\n"
    assert b" 70124;" in Path("t.ptx").read_bytes()
    piped = build(*words, "--instantiate", "set<int>", "--ptx", "-o", "-")
    assert (piped.stdout, piped.stderr) == (Path("t.ptx").read_bytes(), done.stdout)


def test_an_error_shows_the_line_and_leaves_the_earlier_output():
    Path("k.cu").write_text("\nnonsense\n")
    Path("k.cubin").write_text("earlier")
    assert b"k.cu(2): error" in build("k.cu", status=1).stderr
    assert Path("k.cubin").read_text() == "earlier"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("compile", "missing FILE"),
        ("compile k.cu other.cu", "unexpected argument 'other.cu'"),
        ("compile k.cu --fast", "unknown option '--fast'"),
        ("compile k.cu -o", "'-o' needs a value"),
        ("compile k.cu --arch=", "the value of '--arch' is empty"),
        ("compile k.cu --arch 80", "such as sm_80"),
        ("compile k.cu --ptx=1", "'--ptx' takes no value"),
        ("compile k.cu -o a -o b", "'-o' is given more than once"),
        ("compile k.cu --arch sm_80 -o ./k.cu", "is the source itself"),
        ("cache", "missing info|clear"),
        ("cache purge", "unknown action 'purge'"),
    ],
)
def test_misuse_exits_with_2_and_the_usage(words, message):
    done = cuhitch(*words.split(), status=2)
    assert message in done.stderr.decode()
    assert b"usage: cuhitch " in done.stderr
    assert Path("k.cu").read_bytes() == KERNEL


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.cu --arch sm_80", "cannot read absent.cu: No such file"),
        (". --arch sm_80", "cannot read .: Is a directory"),
        ("k.cu", "name an architecture"),
        ("k.cu --arch sm_35", "pip install"),
        ("k.cu --arch sm_80 -o absent/k.cubin", "cannot write absent/k.cubin: No such file"),
        ("k.cu --arch sm_80 -o .", "cannot write .: Is a directory"),
        ("k.cu --arch sm_80 -o /dev/full", "cannot write /dev/full: No space left"),
    ],
)
def test_a_failure_exits_with_1_and_the_cause(words, message):
    assert message in cuhitch("compile", *words.split(), status=1).stderr.decode()


def test_a_full_disk_is_reported_and_leaves_the_earlier_output():
    with Path("/dev/full").open("wb") as full:
        assert b"standard output" in build("k.cu", "-o", "-", stdout=full, status=1).stderr
    Path("k.cubin").write_text("earlier")
    done = build(
        "k.cu", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))
    )
    assert b"cannot write k.cubin" in done.stderr
    assert Path("k.cubin").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["cache", "k.cu", "k.cubin"]


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_an_output_that_is_open_already_gets_the_code(name):
    with Path("held").open("w+b") as held:
        build("k.cu", "-o", name, stdout=held)
        assert held.read().startswith(ELF)


def test_warns_when_it_writes_ptx_in_place_of_a_cubin():
    assert b"PTX for compute_80, not a cubin" in build("k.cu", "--option=-arch=compute_80").stderr
    assert cuhitch("compile", "k.cu", "--arch=compute_80").stderr == b""


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("thrust/sort.h", "most of Thrust needs the host"),
        ("cuda/std/newer", "may need a newer release"),
        ("mine.h", r"with NVRTC [\d.]+$"),
    ],
)
def test_a_missing_header_gets_the_advice_for_its_kind(header, advice):
    done = build("-", input=f"#include <{header}>".encode(), status=1)
    assert re.search(advice, done.stderr.decode().splitlines()[0])


def test_an_output_that_is_a_link_stays_one():
    Path("k.cubin").symlink_to("real")
    build("k.cu")
    assert Path("k.cubin").is_symlink()
    assert Path("real").read_bytes().startswith(ELF)


def test_cache_counts_and_clears_without_nvrtc(monkeypatch):
    build("k.cu", "--no-cache")
    assert info()["entries"] == "0"
    cuhitch("cache", "clear")
    build("k.cu")
    monkeypatch.setenv("CUHITCH_NVRTC", "none")
    (entry,) = Path("cache").glob("*.cuhitch")
    assert info() == {
        "folder": str(Path("cache").absolute()),
        "entries": "1",
        "size": f"{entry.stat().st_size} bytes",
        "limit": "1024 MiB",
        "state": "on",
    }
    cuhitch("cache", "clear")
    assert list(Path("cache").iterdir()) == []


def test_cache_says_why_it_is_off(monkeypatch):
    Path("cache").touch()
    assert b"Not a directory" in cuhitch("cache", "info", status=1).stderr
    Path("cache").unlink()
    Path("cache").mkdir()
    Path("cache").chmod(0o777)
    assert "chmod go-w" in info()["state"]
    monkeypatch.setenv("CUHITCH_CACHE_MAX_MB", "0")
    assert "CUHITCH_CACHE_MAX_MB is 0" in info()["state"]
    monkeypatch.setenv("CUHITCH_CACHE_MAX_MB", "1G")
    assert b"whole number of MiB" in cuhitch("cache", "info", status=1).stderr


def test_the_log_says_why_a_source_is_not_cached(monkeypatch):
    monkeypatch.setenv("CUHITCH_LOG", "search")
    Path("k.cu").write_bytes(b"#define WHEN __DATE__\n" + KERNEL)
    assert b"k.cu is not cached: it uses the date" in build("k.cu").stderr
