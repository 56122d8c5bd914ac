"""Each case through Python and Ruby, each with and without its extension, on the fake or a GPU.

All must give the same outcome, in the same words, and make the same calls of the driver.
"""

import json
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
IS_FAKE = "fake" in os.environ.get("CUHITCH_DRIVER", "")
ROUTES = {
    "extension": [sys.executable, HERE / "run_cases.py", "extension"],
    "ctypes": [sys.executable, HERE / "run_cases.py", "ctypes"],
    "ruby": [os.environ["RUBY"], HERE / "run_cases.rb", "ffi"],
}
if rubylib := os.environ.get("CUHITCH_TEST_EXTENDED_RUBYLIB"):
    ROUTES["ruby's extension"] = ["env", f"RUBYLIB={rubylib}", *ROUTES["ruby"][:2], "extension"]
# Ruby first asks whether a launch could wait, which repeats these.
QUESTIONS = re.compile("Get|Is|Query|Exchange|TotalMem")


def case(expected, kernel, *arguments, is_bare=False, signature=None, failure=None, **keywords):
    """Expects the number that the kernel stores, or a kind of error and words of its text."""
    return expected, {
        "kernel": kernel,
        "arguments": arguments,
        "keywords": {"grid": 1, "block": 1, **keywords},
        "is_bare": is_bare,
        "signature": signature,
        "failure": failure,
    }


def packed(layout, *values):
    return "bytes", struct.pack(layout, *values).hex()


BARE = {"is_bare": True}
CASES = {
    "a float": case(2.5, "put", 2.5),
    "an integer for a float": case(2, "put", 2),
    "a half": case(1.5, "put_half", 1.5),
    "a bool for an integer": case(1, "put_int", True),
    "a struct": case(1.5, "put_pair", packed("if", 3, 0.5)),
    "a null pointer": case(1, "put_size", None),
    "an address": case(1, "put_size", ("address", 4)),
    "an untyped buffer": case(1, "put_size", ("buffer", 4)),
    "a wide load": case(1, "wide", ("buffer", 16, "bfloat16")),
    "a grid as a list": case(24, "put_size", None, grid=[2, 3], block=4),
    "a stream": case(2, "put", 2.0, stream=("stream",)),
    "a native stream": case(2, "put", 2.0, stream=("native",)),
    "much shared memory": case(2, "put", 2.0, shared_memory=60000),
    "a cooperative launch": case(2, "put", 2.0, cooperative=True),
    "an empty batch": case(0, "put_size", ("buffer", 0), grid=0),
    "a typed scalar for a cubin": case(2, "put", packed("f", 2), **BARE),
    "a signature": case(2, "put", 2, signature="float *__restrict__ out, const float x", **BARE),
    "a span": case(13, "length", ("buffer", 12, "float32")),
    "an untyped buffer for a span": case(15, "length", ("buffer", 20)),
    "null for a span": case(10, "length", None),
    "an empty span": case(0, "length", ("buffer", 0), grid=0),
    "a static span": case(4, "four", ("buffer", 16, "float32")),
    "a short static span": case(("type", "fixed at 4"), "four", ("buffer", 12, "float32")),
    "other elements for a span": case(("type", "of int32"), "length", ("buffer", 4, "int32")),
    "part of an element": case(("type", "does not divide"), "length", ("buffer", 6)),
    "a misaligned span": case(("value", "misaligned"), "length", ("buffer", 6, None, 2)),
    "an address for a span": case(("type", "knows its size"), "length", ("address", 0)),
    "a closed buffer for a span": case(("closed", "destroyed"), "length", ("closed",)),
    "a matrix for a span": case(16, "length", ("shaped", 2, 3)),
    "a matrix": case(23, "matrix", ("shaped", 2, 3)),
    "an empty matrix": case(3, "matrix", ("shaped", 0, 3)),
    "strides": case(31, "strides", ("shaped", 2, 3)),
    "a row in Fortran's order": case(3, "columns", ("shaped", 1, 3)),
    "C order for Fortran's": case(("value", "layout_left"), "columns", ("shaped", 2, 3)),
    "another rank": case(("type", "shape (2, 3, 4)"), "matrix", ("shaped", 2, 3, 4)),
    "too narrow an index": case(("value", "at most 127"), "matrix", ("shaped", 16, 8)),
    "a flat buffer for a matrix": case(("type", "rank 2"), "matrix", ("buffer", 24, "float32")),
    "a bare number for a cubin": case(("type", "bare number"), "put", 2, **BARE),
    "a signature of other sizes": case(
        ("type", "at odds"), "put", signature="int*, double", **BARE
    ),
    "a short signature": case(("type", "1 parameters"), "put", signature="float*", **BARE),
    "a signature's elements": case(("type", "int32"), "put", 2, signature="int*, float", **BARE),
    "a float for an integer": case(("type", "the float 1.5"), "put_int", 1.5),
    "too large an integer": case(("value", "outside the range"), "put_int", 2**31),
    "a short struct": case(("type", "4 bytes"), "put_pair", packed("i", 3)),
    "a pointer for a struct": case(("type", "is a pointer"), "put_pair", None),
    "other elements": case(("type", "of float64"), "put_size", ("buffer", 8, "float64")),
    "uint8 for float": case(("type", "of uint8"), "put_size", ("buffer", 8, "uint8")),
    "a misaligned buffer": case(("value", "misaligned"), "vector", ("buffer", 32, "float32", 4)),
    "a misaligned address": case(("value", "misaligned"), "put_size", ("address", 2)),
    "a closed buffer": case(("closed", "destroyed"), "put_size", ("closed",)),
    "a grid of 0": case(("value", "round up"), "put_size", ("buffer", 4), grid=0),
    "too large a block": case(("value", "block"), "put_size", ("buffer", 0), grid=0, block=2048),
    "no stream": case(("value", "not a native stream"), "put", 2.0, stream=7),
}
if IS_FAKE:
    CASES |= {
        # Some GPUs can reach it.
        "host memory": case(("type", "host memory"), "put_size", ("host",)),
        "a driver that fails once": case(("other", "OUT_OF_MEMORY"), "put", 2.0, failure=2),
    }


def run(command):
    given = json.dumps([test for _, test in CASES.values()])
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=False)
    if "NotAvailableError" in done.stderr and not IS_FAKE:
        pytest.skip("there is no GPU")
    assert done.returncode == 0, done.stderr[-3000:]
    logs = [re.findall(r"cuhitch: (\w+)\(", log) for log in done.stderr.split("case\n")[1:]]
    if not IS_FAKE:
        # Whether an event can be used again depends on how far a real device has got.
        logs = [[it for it in log if not re.match("cuEvent[CQD]", it)] for log in logs]
    lines = re.sub(r"0x[0-9a-f]+|\b\d{12,}", "ADDRESS", done.stdout).splitlines()
    return dict(zip(CASES, zip(map(json.loads, lines), logs, strict=True), strict=True))


@pytest.fixture(scope="module")
def results():
    return {route: run(command) for route, command in ROUTES.items()}


@pytest.mark.parametrize("name", CASES)
def test_each_route_does_the_same_and_the_right_thing(results, name):
    (outcome, calls), by_ctypes, by_ruby, *by_its_extension = (
        results[route][name] for route in ROUTES
    )
    assert by_ctypes == (outcome, calls)
    assert by_its_extension in ([], [by_ruby])
    assert by_ruby[0] == outcome
    actions = [call for call in calls if not QUESTIONS.search(call)]
    assert [call for call in by_ruby[1] if not QUESTIONS.search(call)] == actions

    (expected, test), (kind, message, stored) = CASES[name], outcome
    launches = sum(call.startswith("cuLaunch") for call in calls)
    if isinstance(expected, tuple):
        assert (kind, stored, launches) == (expected[0], 0, bool(test["failure"])), message
        assert expected[1] in message
    else:
        assert (kind, launches) == (None, expected != 0), message
        # The fake runs no code.
        assert stored == (0 if IS_FAKE else expected)
