"""The installed command, with NVIDIA's own DLLs in each place where Windows users have them."""

import getpass
import json
import shutil

import pytest

from dev import cross

RELEASES = ["11.8", "12.9", "13.0"]
KERNEL = 'extern "C" __global__ void scale(float* x) { x[threadIdx.x] *= FACTOR; }\n'
HALF = "#include <cuda_fp16.h>\n__global__ void k(__half* x) { *x = __float2half(1); }\n"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def place(release, libraries, headers=None):
    """Links to the release's files."""
    source = cross.WINDOWS.releases / release
    libraries.mkdir(parents=True)
    for library in (source / "bin").iterdir():
        (libraries / library.name).symlink_to(library)
    if headers:
        headers.symlink_to(source / "include")
    return libraries


def toolkit(release, root):
    return place(release, root / ("bin/x64" if release == "13.0" else "bin"), root / "include")


@pytest.fixture
def cuhitch(wine, prefix):
    return lambda *words, **options: wine(prefix / "bin/cuhitch.exe", *words, **options)


@pytest.fixture
def doctor(cuhitch):
    def examine(**variables):
        report = json.loads(cuhitch("doctor", "--json", "--require=nvrtc", **variables).stdout)
        checks = {check["name"]: check["result"] for check in report["checks"]}
        assert checks["compile"] == "passed"
        return report

    return examine


@pytest.fixture
def nvrtc():
    return {"CUHITCH_PATH": str(cross.WINDOWS.releases / "13.0")}


def chosen(library):
    return next((c["source"], c["path"]) for c in library["candidates"] if c["chosen"])


@pytest.mark.parametrize("release", RELEASES)
def test_compiles_with_a_toolkit_in_cuda_path(doctor, folder, release):
    libraries = toolkit(release, folder / "cuda")
    report = doctor(CUDA_PATH=windows_path(folder / "cuda"))
    assert report["nvrtc"]["version"] == release
    # Without a driver, the cudart of 13 for Windows does not tell its version.
    assert report["runtime"]["version"] == ("13" if release == "13.0" else release)
    for name, stem in (("nvrtc", "nvrtc64_*"), ("runtime", "cudart64_*")):
        assert chosen(report[name]) == ("CUDA_PATH", windows_path(next(libraries.glob(stem))))
    # Of the releases for Windows, only 13.0 is fetched with crt and CCCL.
    lacking = [] if release == "13.0" else ["missing-headers"]
    assert [problem["code"] for problem in report["problems"]] == ["no-driver", *lacking]


@pytest.mark.parametrize(
    ("release", "variable", "value", "libraries", "source"),
    [
        ("12.9", "CUDA_PATH_V12_9", "", "bin", "CUDA_PATH_V*"),
        ("12.9", "WINEPATH", "bin", "bin", "PATH"),
        ("12.9", "CONDA_PREFIX", "", "Library/bin", "CONDA_PREFIX"),
        ("12.9", "VIRTUAL_ENV", "", "Lib/site-packages/nvidia/cuda_nvrtc/bin", "VIRTUAL_ENV"),
        ("13.0", "VIRTUAL_ENV", "", "Lib/site-packages/nvidia/cu13/bin/x86_64", "VIRTUAL_ENV"),
    ],
)
def test_finds_each_layout(doctor, folder, release, variable, value, libraries, source):
    library = next(place(release, folder / libraries).glob("nvrtc64_*"))
    report = doctor(**{variable: windows_path(folder / value)})
    assert chosen(report["nvrtc"]) == (source, windows_path(library))


def test_takes_the_newest_in_program_files_and_the_driver_in_the_system_folder(
    doctor, drive_c, build
):
    toolkits = drive_c("Program Files/NVIDIA GPU Computing Toolkit")
    for release in RELEASES:
        toolkit(release, toolkits / f"CUDA/v{release}")
    shutil.copy(build / "tests/fakes/libfake_driver.dll", drive_c("windows/system32/nvcuda.dll"))
    report = doctor(FAKE_CUDA_VERSION="12090", FAKE_CUDA_DEVICES="0")
    assert chosen(report["driver"]) == ("system folder", r"C:\windows\system32\nvcuda.dll")
    assert report["nvrtc"]["version"] == "12.9"
    assert report["nvrtc"]["path"].startswith(r"C:\Program Files\NVIDIA GPU Computing Toolkit")


def test_passes_over_bad_files_and_the_current_folder(doctor, folder):
    good = place("12.9", folder / "good")
    (folder / "bad").mkdir()
    (folder / "bad/cudart64_12.dll").write_bytes((good / "cudart64_12.dll").read_bytes()[:9000])
    shutil.copy(
        cross.WINDOWS.releases / "11.8/bin/cudart32_110.dll", folder / "bad/cudart64_110.dll"
    )
    shutil.copy(good / "cudart64_12.dll", folder / "bad/cudart64_65.dll")
    shutil.copy(good / "cudart64_12.dll", folder)
    runtime = doctor(WINEPATH=f".;{windows_path(folder / 'bad')};{windows_path(good)}")["runtime"]
    reasons = {c["path"].removeprefix(windows_path(folder)): c for c in runtime["candidates"]}
    assert reasons.pop(r"\good\cudart64_12.dll")["chosen"]
    assert "truncated" in reasons.pop(r"\bad\cudart64_12.dll")["reason"]
    assert "32-bit" in reasons.pop(r"\bad\cudart64_110.dll")["reason"]
    assert "CUDA 6 is not supported" in reasons.pop(r"\bad\cudart64_65.dll")["reason"]
    assert reasons == {}


def test_loads_nvrtc_from_beyond_max_path(doctor, folder):
    libraries = place("13.0", folder / ("a" * 150) / ("b" * 150))
    assert doctor(CUHITCH_PATH=str(libraries))["nvrtc"]["path"].startswith(windows_path(libraries))


@pytest.mark.parametrize("release", RELEASES)
def test_sources_and_headers_may_lie_in_any_folder(cuhitch, folder, release):
    toolkit(release, folder / "cuda")
    (folder / "頭").mkdir()
    (folder / "頭/factor.h").write_text('#include "値.h"\n')
    (folder / "頭/値.h").write_text("#define FACTOR 3\n")
    (folder / "核.cu").write_text("#include <factor.h>\n" + KERNEL + HALF)
    cuhitch(
        "compile", "核.cu", "--arch=sm_80", "-I", "頭", "--ptx", CUHITCH_PATH=str(folder / "cuda")
    )
    ptx = (folder / "核.ptx").read_text()
    assert f"Cuda compilation tools, release {release}" in ptx
    assert "0f40400000" in ptx  # 3.0


def test_headers_may_lie_beyond_max_path(cuhitch, nvrtc, tmp_path):
    deep = tmp_path / ("a" * 150) / ("b" * 150)
    deep.mkdir(parents=True)
    (deep / "factor.h").write_text("#define FACTOR 3\n")
    source = ("#include <factor.h>\n" + KERNEL).encode()
    words = ["compile", "-", "--arch=compute_80", "-I", windows_path(deep)]
    assert b"0f40400000" in cuhitch(*words, stdin=source, **nvrtc).stdout


def test_standard_streams_are_binary(cuhitch, folder, nvrtc):
    source = ("// \x1a\n#define FACTOR 2\n" + KERNEL).encode()
    cubin = cuhitch("compile", "-", "--arch=sm_80", stdin=source, **nvrtc).stdout
    assert cubin.startswith(b"\x7fELF")
    assert b"scale" in cubin
    assert b"\n" in cubin
    (folder / "k.cubin").write_text("an earlier file")
    cuhitch("compile", "-", "--arch=sm_80", "-o", "k.cubin", stdin=source, **nvrtc)
    assert (folder / "k.cubin").read_bytes() == cubin


def test_output_can_be_thrown_away(cuhitch, folder, nvrtc):
    cuhitch("compile", "-", "--arch=sm_80", "-DFACTOR=2", "-oNUL", stdin=KERNEL.encode(), **nvrtc)
    assert list(folder.iterdir()) == []


def test_errors_name_the_file_in_utf8(cuhitch, folder, nvrtc):
    (folder / "核.cu").write_text(KERNEL)
    said = cuhitch("compile", "核.cu", "--arch=sm_80", status=1, **nvrtc).stderr.decode()
    assert '核.cu(1): error: identifier "FACTOR" is undefined' in said
    assert "無.cu" in cuhitch("compile", "無.cu", status=1).stderr.decode()


def test_caches_under_the_local_data(cuhitch, drive_c, folder, nvrtc):
    cache = drive_c(f"users/{getpass.getuser()}/AppData/Local/cuhitch")
    (folder / "k.cu").write_text(KERNEL)
    words = ["compile", "k.cu", "--arch=sm_80", "-DFACTOR=2", "-o-"]
    first = cuhitch(*words, CUHITCH_CACHE_MAX_MB="1", **nvrtc).stdout
    [entry] = cache.glob("*.cuhitch")
    stored = entry.stat()
    assert cuhitch(*words, CUHITCH_CACHE_MAX_MB="1", **nvrtc).stdout == first
    # A hit touches the entry; a miss would replace it.
    assert entry.stat().st_ino == stored.st_ino
    assert entry.stat().st_mtime_ns > stored.st_mtime_ns
    cuhitch("cache", "clear")
    assert list(cache.iterdir()) == []


def test_a_toolkit_root_is_not_offered(cuhitch):
    assert b"not offered on Windows" in cuhitch("toolkit", "root", status=1).stderr
