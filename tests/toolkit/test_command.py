"""The layouts that the command reads, and what it refuses."""

import os
import platform
from pathlib import Path

import pytest

KERNEL = Path(__file__).parent / "programs/kernel.cu"
TRIPLET = f"{platform.machine()}-linux-gnu"


def spread(source, places):
    """Lays a toolkit's files out anew. nvcc is a file of its own, since its folder counts."""
    for folder, patterns in places.items():
        folder.mkdir(parents=True, exist_ok=True)
        for path in (path for pattern in patterns.split() for path in source.glob(pattern)):
            if path.name == "nvcc":
                (folder / "nvcc").write_bytes(path.read_bytes())
                (folder / "nvcc").chmod(0o755)
            else:
                (folder / path.name).symlink_to(path)


def nvidias(conda, top):
    target = top / f"targets/{platform.machine()}-linux"
    tools = "bin/nv* bin/crt bin/ptxas bin/fatbinary bin/cudafe++"
    spread(conda, {top / "bin": tools, top: "nvvm", target: "targets/*/include targets/*/lib"})
    (top / "lib64").symlink_to(target / "lib")
    return top


def debians(conda, top):
    own = top / "lib/nvidia-cuda-toolkit"
    places = {
        top / "bin": "bin/nvlink bin/ptxas bin/fatbinary bin/cudafe++",
        own / "bin": "bin/nvcc bin/crt nvvm/bin/cicc",
        own: "nvvm/libdevice",
        top / "include": "targets/*/include/*",
        top / "lib" / TRIPLET: "targets/*/lib/*",
    }
    spread(conda, places)
    for name in ("include/stdio.h", "include/curses.h", f"lib/{TRIPLET}/libcurl.so"):
        (top / name).write_text("#error this is not NVIDIA's\n")
    (top / "lib/cuda").mkdir()
    return top / "lib/cuda"


def listing(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("layout", [nvidias, debians])
def test_nvcc_builds_through_the_root_and_the_toolkit_stays_as_it_was(shop, toolkits, layout):
    toolkit = layout(toolkits["conda"], shop.folder / "the [toolkit]")
    before = listing(shop.folder / "the [toolkit]")
    root = shop.root("root", "--from", toolkit)
    shop.root("root", "--from", toolkit)
    shop.run(root / "bin/nvcc", KERNEL, "-cudart", "shared", "-lcuda")
    assert shop.linked("a.out") == []
    assert not list(root.glob("*/*cur[ls]*"))
    assert listing(shop.folder / "the [toolkit]") == before


def test_the_wheels_of_cuda_12_have_a_folder_each_and_no_nvcc(shop, releases):
    wheels = shop.folder / "site-packages/nvidia"
    spread(releases / "12.9", {wheels / "cuda_runtime": "include lib"})
    shop.fake("site-packages/nvidia/cudnn", "libcudnn.so.9")
    printed = shop.run(*shop.command, "toolkit", "root", "--from", wheels.parent)
    assert "nvcc:    none" in printed
    assert "libcudart.so.12" in printed
    assert "libcudnn.so.9" in printed


def test_added_wheels_of_another_cuda_only_fill_the_gaps(shop, releases):
    spread(releases / "11.8", {shop.folder / "nvidia/cuda_runtime": "include lib"})
    shop.fake("nvidia/cudnn", "libcudnn.so.9")
    options = ["--from", releases / "12.9", "--add", "nvidia"]
    printed = shop.run(*shop.command, "toolkit", "root", *options)
    assert all(word in printed for word in ("CUDA 12.9", "libcudart.so.12", "libcudnn.so.9"))


@pytest.mark.parametrize("release", ["11.0", "11.7", "11.8", "12.0", "12.2", "13.0"])
def test_the_mirror_stands_for_the_release_that_is_named(shop, release):
    root = shop.root("root", "--cuda", release)
    major, minor = map(int, release.split("."))
    printed = shop.run(shop.program(root, "count.c", "-lcudart", "-lcuda"))
    assert printed.startswith(f"{major * 1000 + minor * 10} ")
    assert f"release {release}, V{release}.0" in shop.run(root / "bin/nvcc", "--version")


def test_a_second_run_leaves_nothing_of_the_first(shop, toolkits):
    root = shop.root("root", "--from", toolkits["conda"])
    shop.root("root")
    assert not (root / "nvvm").exists()
    assert not (root / "include/cuda.h").is_symlink()


@pytest.mark.parametrize("name", ["notes.txt", "include/mine.h"])
def test_a_file_that_cuhitch_did_not_make_is_never_lost(shop, name):
    (shop.root("root") / name).write_text("mine")
    assert f"did not make {shop.folder}/root/{name}" in shop.refusal("root")
    (shop.folder / "root/cuhitch-toolkit.txt").unlink()
    assert "is not empty, and cuhitch did not make it" in shop.refusal("root")
    assert (shop.folder / "root" / name).read_text() == "mine"


def test_a_failed_run_leaves_things_as_they_were(shop):
    assert "C compiler" in shop.refusal("root", CC="false")
    assert not (shop.folder / "root").exists()
    before = listing(shop.root("root"))
    shop.refusal("root", CC="false")
    assert listing(shop.folder / "root") == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["root", "--from", "absent"], "cannot read 'absent': No such file"),
        (["root", "--from", "empty"], "it has no include/cuda_runtime_api.h"),
        (["root", "--from", "file"], "is not a CUDA toolkit"),
        (["root", "--add", "empty"], "has no shared library of NVIDIA's"),
        (["root", "--cuda", "10.2"], "name a release from 11.0"),
        (["root", "--cuda", "12.4", "--from", "empty"], "--cuda is for the mirror"),
        (['ro"ot'], "double quote"),
        (["file"], "cannot make the folder"),
        ([""], "DIR is empty"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(shop, arguments, cause):
    (shop.folder / "empty").mkdir()
    (shop.folder / "file").touch()
    assert cause in shop.refusal(*arguments)
    assert sorted(path.name for path in shop.folder.iterdir()) == ["empty", "file"]


def test_a_root_is_neither_a_toolkit_nor_inside_one(shop, roots, toolkits):
    assert "is cuhitch's own" in shop.refusal("root", "--from", roots["conda"])
    assert "is cuhitch's own" in shop.refusal("root", "--from", roots["conda"] / "bin/nvcc")
    assert "must lie apart" in shop.refusal(toolkits["pip"] / "root", "--from", toolkits["pip"])


def test_a_library_that_is_cut_short_is_named(shop):
    library = shop.fake("added", "libcudnn.so.9")
    library.write_bytes(library.read_bytes()[:4000])
    assert f"{library} is cut short" in shop.refusal("root", "--add", "added")


def test_a_library_whose_names_run_into_each_other_is_named(shop):
    names = [f"-Wl,--defsym=cudnn_{number:0>40}=cudnnGetVersion" for number in range(500)]
    library = shop.fake("added", "libcudnn.so.9", *names)
    library.write_bytes(library.read_bytes().replace(b"\0cudnn_", b"_cudnn_"))
    assert f"{library} is damaged" in shop.refusal("root", "--add", "added")


def test_odd_names_in_a_library_do_not_stop_the_root(shop):
    odd = ["-Wl,-soname,libcudnn.so.2000000000", "-Wl,--defsym=odd_name=cudnnGetVersion"]
    library = shop.fake("added", "libcudnn.so.9", *odd)
    library.write_bytes(library.read_bytes().replace(b"odd_name", b"1dd_name"))
    assert "libcudnn.so.2000000000" in shop.run(*shop.command, "toolkit", "root", "--add", "added")


@pytest.mark.parametrize("value", ["twelve", "4294979336"])
def test_a_header_that_tells_no_release_is_named(shop, value):
    header = shop.folder / "cuda/include/cuda_runtime_api.h"
    header.parent.mkdir(parents=True)
    header.write_text(f"#define CUDART_VERSION {value}\n")
    assert f"{header} does not define CUDART_VERSION" in shop.refusal("root", "--from", "cuda")


def test_a_fifo_is_refused_and_not_waited_for(shop):
    for name in ("cuda/include/cuda_runtime_api.h", "other/cuhitch-toolkit.txt"):
        (shop.folder / name).parent.mkdir(parents=True)
        os.mkfifo(shop.folder / name)
    assert "cuda_runtime_api.h is not a file" in shop.refusal("root", "--from", "cuda")
    assert "is not empty, and cuhitch did not make it" in shop.refusal("other")
