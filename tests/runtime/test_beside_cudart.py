"""The built-in runtime answers as NVIDIA's does, on a real GPU. Where they differ, 13 decides."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

PROGRAM = os.environ["CUHITCH_TEST_TRANSCRIPT"]
RELEASES = Path(os.environ["CUHITCH_TEST_RELEASES"])
DESCRIPTION = Path(__file__).parents[2] / "src/api/runtime.tsv"
RUNTIMES = {
    "builtin": "builtin",
    "13.0": RELEASES / "13.0/lib/libcudart.so.13",
    "12.9": RELEASES / "12.9/lib/libcudart.so.12",
    "11.8": RELEASES / "11.8/lib/libcudart.so.11.0",
}
SECTIONS = [
    *("lazy_start", "flags", "resets", "other_contexts", "borrowed_primary", "errors", "devices"),
    *("allocations", "pools", "copies", "pitches", "fills_and_peers", "formats", "arrays", "views"),
    *("streams", "default_streams", "graphs", "libraries"),
]
# These return no code, or NVIDIA's own crash on a null pointer.
NOT_FOR_ZEROS = re.compile(
    "GetError|CreateChannelDesc|GetDriverEntryPoint|StreamGetDevice|ExchangeStreamCaptureMode"
)

pytestmark = pytest.mark.skipif(
    subprocess.run([PROGRAM], check=False).returncode != 0, reason="there is no GPU"
)


def transcript(runtime, words, variables):
    env = {**os.environ, "CUHITCH_RUNTIME": str(RUNTIMES[runtime]), **variables}
    done = subprocess.run(
        [PROGRAM, *words], env=env, capture_output=True, text=True, timeout=200, check=False
    )
    # An older cudart lacks some calls, and so may not reach the end.
    if runtime in ("builtin", "13.0"):
        assert done.returncode == 0, f"{runtime} ended with: {done.stdout[-300:]}{done.stderr}"
    return done.stdout.splitlines()


def compare(*words, **variables):
    with ThreadPoolExecutor() as pool:
        ours, newest, *older = pool.map(lambda name: transcript(name, words, variables), RUNTIMES)
    assert ours
    assert all(older)
    differences = [
        "\n".join(
            f"{name:>8}: {lines[index]}"
            for name, lines in zip(RUNTIMES, (ours, newest, *older))
            if index < len(lines)
        )
        for index, (one, other) in enumerate(zip(ours, newest))
        if one != other
    ]
    assert not differences, "\n\n".join(differences[:20])
    assert len(ours) == len(newest)


@pytest.mark.parametrize("section", SECTIONS)
def test_the_same_calls_give_the_same_answers(section):
    compare(section)


@pytest.mark.parametrize("seed", ["1", "2", "3"])
def test_random_calls_from_several_threads(seed):
    compare("random", seed)


def test_with_no_visible_device():
    compare("no_device", CUDA_VISIBLE_DEVICES="")


def test_beside_a_second_runtime(tmp_path):
    other = tmp_path / "other.so"
    other.write_bytes(RUNTIMES["13.0"].read_bytes())
    compare("second_runtime", str(other))


def test_every_function_that_is_served_takes_zeros_alike():
    rows = (line.split("\t") for line in DESCRIPTION.read_text().splitlines())
    functions = [row for row in rows if row[0] == "function" and row[2].endswith("-")]
    symbols = {row[1] + twin for row in functions for twin in ("", "_ptds", "_ptsz")}
    chosen = sorted(symbol for symbol in symbols if not NOT_FOR_ZEROS.search(symbol))
    served = transcript("builtin", ["served", *chosen], {})
    assert len(served) > 200
    compare("zeros", *served)
