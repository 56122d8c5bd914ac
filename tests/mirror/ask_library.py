"""Prints, as JSON, what cuhitch and one of NVIDIA's libraries say in a process of their own."""

import ctypes
import json
import sys

ERROR_NAMERS = {
    "driver": "cuGetErrorName",
    "runtime": "cudaGetErrorName",
    "nvrtc": "nvrtcGetErrorString",
}


def name_of(function, code, library):
    if library == "driver":
        name = ctypes.c_char_p()
        function(code, ctypes.byref(name))
        return (name.value or b"").decode()
    function.restype = ctypes.c_char_p
    return function(code).decode()


def main(cuhitch_path, library, library_path, *symbols):
    cuhitch = ctypes.CDLL(cuhitch_path)
    namer = ERROR_NAMERS[library]
    codes = [*range(1000), 10000] if library != "nvrtc" else range(32)
    # Before the pin, so that only cuhitch's table can answer.
    ours = [name_of(cuhitch[f"cuhitch_{namer}"], code, library) for code in codes]
    number = list(ERROR_NAMERS).index(library) + 2  # CUHITCH_LIBRARY_DRIVER and the next two
    assert cuhitch.cuhitch_library_pin(number, library_path.encode()) == 0
    present = [symbol for symbol in symbols if cuhitch.cuhitch_has_function(symbol.encode())]
    theirs = [name_of(ctypes.CDLL(library_path)[namer], code, library) for code in codes]
    print(json.dumps({"present": present, "names": list(zip(ours, theirs))}))


main(*sys.argv[1:])
