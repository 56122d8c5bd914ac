"""Runs the cases on standard input, as run_cases.rb does: run_cases.py extension|ctypes"""

import ctypes
import json
import math
import os
import sys
from pathlib import Path

if sys.argv[1] == "ctypes":
    sys.modules["cuhitch._extension"] = None

import cuhitch

program = cuhitch.compile(Path(__file__).with_name("kernels.cu").read_text(), cache=False)
image = cuhitch.Module(program.cubin.rpartition(b"\n// cuhitch note")[0])
stream = cuhitch.Stream(non_blocking=True)
assert (type(program.kernel("put")) is cuhitch.Kernel) == (sys.argv[1] == "ctypes")
host = ctypes.create_string_buffer(16)


def buffer(size, dtype=None, offset=0):
    return cuhitch.Buffer(size).view(offset, dtype=dtype)


def closed():
    with cuhitch.Buffer(4) as made:
        return made


MAKERS = {
    "buffer": buffer,
    "shaped": lambda *shape: buffer(4 * math.prod(shape)).view(dtype="float32", shape=shape),
    "closed": closed,
    "bytes": bytes.fromhex,
    "host": lambda: ctypes.c_void_p(ctypes.addressof(host)),
    "address": lambda offset: spare.address + offset,
    "stream": lambda: stream,
    "native": lambda: stream.native,
}
spare = cuhitch.Buffer(64)


def made(value):
    is_recipe = isinstance(value, list) and isinstance(value[0], str)
    return MAKERS[value[0]](*value[1:]) if is_recipe else value


def run(case):
    source = image if case["is_bare"] else program
    kernel = source.kernel(case["kernel"], signature=case["signature"])
    arguments = [made(value) for value in case["arguments"]]
    keywords = {name: made(value) for name, value in case["keywords"].items()}
    if case["failure"]:
        fake = ctypes.CDLL(os.environ["CUHITCH_DRIVER"])
        fake.fake_fail_call(b"cuLaunchKernel", 1, case["failure"])
    cuhitch.set_log(calls=True)
    try:
        kernel(out, *arguments, **keywords)
    finally:
        cuhitch.set_log()


for case in json.load(sys.stdin):
    out, kind, message = cuhitch.Buffer.from_host(bytes(4)).view(dtype="float32"), None, ""
    print("case", file=sys.stderr, flush=True)
    try:
        run(case)
    except (TypeError, ValueError, cuhitch.Error) as error:
        kinds = {"type": TypeError, "value": ValueError, "closed": cuhitch.ClosedError}
        kind = next((name for name, base in kinds.items() if isinstance(error, base)), "other")
        message = str(error)
    cuhitch.synchronize()
    print(json.dumps([kind, message, memoryview(out.to_bytes()).cast("f")[0]]))
