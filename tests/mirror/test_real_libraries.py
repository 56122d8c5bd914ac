import json
import sys

import pytest
from built import HERE, LIBRARY, RELEASES

from dev.process import run
from fetch_cuda import host_platform, read_pins
from generator.model import Version

FILES = {"runtime": "libcudart.so.*", "nvrtc": "libnvrtc.so.*", "driver": "libcuda.so.1"}
UNKNOWN = ("", "unrecognized error code", "NVRTC_ERROR unknown")
CASES = [
    (library, pin.release, pin.release)
    for pin in read_pins()
    for library in ("runtime", "nvrtc")
    if pin.platform == host_platform() and library in pin.requirement
]
if host_platform() == "x86_64":
    CASES += [("runtime", "11.0", "conda/11.0"), ("nvrtc", "11.0", "conda/11.0")]
    CASES += [("driver", "12.9", "conda/driver-575"), ("driver", "13.2", "conda/driver-595")]


@pytest.mark.parametrize(("library", "version", "folder"), CASES)
def test_slots_and_error_names_match_the_real_library(plan, library, version, folder):
    if not (RELEASES / folder / "lib").is_dir():
        pytest.skip(f"{folder} could not be fetched")
    path = min((RELEASES / folder / "lib").glob(FILES[library]))
    exports = [export for export in plan.exports if export.library.name == library]
    symbols = [export.symbol for export in exports]
    script = HERE / "ask_library.py"
    env = {"LD_LIBRARY_PATH": str(path.parent)}  # NVRTC 11.0 finds its builtins in no other way.
    said = json.loads(run(sys.executable, "-S", script, LIBRARY, library, path, *symbols, env=env))

    described = {e.symbol for e in exports if e.is_available(Version.parse(version))}
    only_on_jetson = {"cuEventCreateFromEGLSync"}
    assert described - set(said["present"]) - only_on_jetson == set(), "these do not resolve"
    assert set(said["present"]) - described == set(), "these resolve, unchecked by the generator"

    known = [(ours, theirs) for ours, theirs in said["names"] if theirs not in UNKNOWN]
    assert len(known) >= 12
    assert [(ours, theirs) for ours, theirs in known if ours != theirs] == []
