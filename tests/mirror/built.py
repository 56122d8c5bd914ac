"""Where the things under test are."""

import os
from pathlib import Path

from dev.places import ROOT
from dev.process import run
from generator.overlay import read_overlay

HERE = Path(__file__).parent
BUILD = Path(os.environ["CUHITCH_TEST_BUILD"])
RELEASES = Path(os.environ["CUHITCH_TEST_RELEASES"])
LIBRARY = BUILD / "src/libcuhitch.so.1"
FROZEN = RELEASES / str(read_overlay(ROOT / "src/api/overlay.txt").shapes["runtime"]) / "include"
OUR_HEADERS = [f"-I{ROOT}/src/mirror/include", f"-I{BUILD}/src/mirror/include"]
NVIDIAS_HEADERS = [f"-isystem{FROZEN}"]
# Its own toolkit may be among a compiler's usual folders.
_USUAL = (
    run("c++", "-xc++", "-E", "-v", os.devnull)
    .split("<...> search starts here:")[1]
    .split("End of")[0]
)
NO_TOOLKIT = [
    "-nostdinc",
    *(f"-idirafter{folder}" for folder in _USUAL.split() if "local" not in folder),
]
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
LANGUAGES = [["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]]
LINK = [str(LIBRARY), f"-Wl,-rpath,{LIBRARY.parent}"]
