"""Where the things under test are."""

import os
from pathlib import Path

from dev.places import ROOT
from generator.overlay import read_overlay

HERE = Path(__file__).parent
BUILD = Path(os.environ["CUHITCH_TEST_BUILD"])
RELEASES = Path(os.environ["CUHITCH_TEST_RELEASES"])
LIBRARY = BUILD / "src/libcuhitch.so.1"
FROZEN = RELEASES / str(read_overlay(ROOT / "src/api/overlay.txt").shapes["runtime"]) / "include"
OUR_HEADERS = [f"-I{ROOT}/src/mirror/include", f"-I{BUILD}/src/mirror/include"]
NVIDIAS_HEADERS = [f"-isystem{FROZEN}"]
LINK = [str(LIBRARY), f"-Wl,-rpath,{LIBRARY.parent}"]
