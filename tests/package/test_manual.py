"""Runs the manual's shell blocks as they stand, in a fresh checkout that has the packages."""

import os
import sys
from pathlib import Path

import pytest
from user import COMPILED, UNOPTIMIZED, VERSION, User

from dev import install, sources
from dev.markdown import shell_blocks
from dev.places import CUDA_RELEASES, ROOT
from dev.process import run

KERNEL = 'extern "C" __global__ void k(int* x) { x[0] = 1; }\n'

# A block by its start: a command to run after it, and what the two must print between them.
BLOCKS = {
    "tools/run\n": ("", "Compile    passed"),
    "meson setup build/release": ("~/.local/bin/cuhitch doctor", "Compile    passed"),
    "meson setup build/gem": ("", f"{VERSION}\n"),
    "meson setup build/dll": ("ls cuhitch-windows/bin", "cuhitch.dll\ncuhitch.exe\n"),
    "meson setup build/arm": (
        "cd build/arm; ninja src/libhitch_status.a; readelf -h src/libhitch_status.a.p/*.o",
        "AArch64",
    ),
    "pip install . ": ("python tests/package/scale.py", COMPILED),
    'gem install "$(': ("ruby tests/package/scale.rb", COMPILED),
    "pip install --no-index": (
        "python tests/package/scale.py; ruby tests/package/scale.rb",
        f"with the extension\n{COMPILED}",
    ),
    "cuhitch compile": ("test -s k.cubin", ".entry k("),
    "cuhitch cache": ("", "/cuhitch"),
    "cc fallback.c": ("./fallback", "CUHITCH_RUNTIME"),
}
# These start the tests, are a step of theirs, need a GPU, or change the pins.
NOT_RUN = (
    "tools/test",
    "tools/package ",
    "tools/benchmark",
    "meson test",
    "pytest",
    "wine-run",
    "--pin",
)

WRITTEN = [
    block
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for block in shell_blocks(page)
    if not any(words in block for words in NOT_RUN)
]


def test_every_block_is_known():
    assert [block for block in WRITTEN if not block.startswith(tuple(BLOCKS))] == []


@pytest.fixture(scope="module")
def checkout(package, tmp_path_factory):
    folder = sources.snapshot(tmp_path_factory.mktemp("manual") / "cuhitch")
    (folder / "dist").symlink_to(package("linux-x86_64.tar.gz").parent)
    (folder / "fallback.c").symlink_to(folder / "docs/examples/mirror/fallback.c")
    (folder / "k.cu").write_text(KERNEL)
    return folder


@pytest.mark.parametrize("start", BLOCKS)
def test_a_block_does_what_its_page_says(start, checkout, prefix, tmp_path):
    [block] = [block for block in WRITTEN if block.startswith(start)]
    user = User(
        checkout,
        HOME=str(tmp_path),
        GEM_HOME=str(tmp_path / "gems"),
        TMPDIR=str(tmp_path),
        PATH=os.pathsep.join([f"{tmp_path}/venv/bin", f"{prefix}/bin", os.environ["PATH"]]),
        PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig",
        LD_RUN_PATH=f"{prefix}/lib" if start.startswith("cc ") else "",
        CUHITCH_DRIVER="none",
        CUHITCH_RUNTIME="none",
        CUHITCH_NVRTC=str(CUDA_RELEASES / "12.9/lib/libnvrtc.so.12"),
        # The tests' own DLL is optimized.
        **({} if "dll" in start else UNOPTIMIZED),
        CCACHE_BASEDIR=str(tmp_path.parent),
        PIP_BUILD_CONSTRAINT=str(install.PINS),
        # These three would move with the home folder.
        CCACHE_DIR=run("ccache", "--get-config=cache_dir").strip(),
        GEMRC=os.environ.get("GEMRC", str(Path.home() / ".gemrc")),
        XDG_CONFIG_HOME=os.environ.get("XDG_CONFIG_HOME", str(Path.home() / ".config")),
    )
    if start.startswith("pip"):
        user.run(sys.executable, "-m", "venv", tmp_path / "venv")
    afterwards, printed = BLOCKS[start]
    assert printed in user.run("sh", "-ec", block + afterwards)
