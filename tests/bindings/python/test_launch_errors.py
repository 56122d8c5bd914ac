import ctypes
import sys

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer, Stream

ONE = {"grid": 1, "block": 1}


def test_the_run_uses_the_launch_that_it_was_asked_to(program, pytestconfig):
    kernel, buffer, python_calls = program.kernel("scale"), Buffer(4), []
    stream, factor = Stream(), np.float32(2)
    kernel(factor, buffer, 1, **ONE)
    sys.setprofile(lambda frame, *_: python_calls.append(frame.f_code.co_qualname))
    try:
        kernel(2.0, buffer, 1, grid=1, block=1)
        kernel(factor, None, False, grid=(1, 1), block=1, shared_memory=4, stream=stream)
    finally:
        sys.setprofile(None)
    used = "ctypes" if "Kernel.__call__" in python_calls else "extension"
    assert used == pytestconfig.getoption("--path"), "the extension is built if Python.h is found"


@pytest.mark.parametrize(
    ("arguments", "kind", "complaint"),
    [
        (lambda x: (2.0, x), TypeError, "3 arguments"),
        (lambda x: (2.0, x, 1, 1), TypeError, "3 arguments"),
        (lambda x: (2.0, x, *[1] * 100), TypeError, "3 arguments"),
        (lambda x: (2.0, x, 1.5), TypeError, "argument 3"),
        (lambda x: (2.0, x, np.float32(1)), TypeError, "argument 3"),
        (lambda x: (2.0, x, np.array(1, ">i4")), TypeError, "argument 3 .* big-endian"),
        (lambda x: (np.complex64(1), x, 1), TypeError, "argument 1 .* complex"),
        (lambda x: (x, x, 1), TypeError, "argument 1"),
        (lambda x: ("2", x, 1), TypeError, "argument 1 of scale must be a number"),
        (lambda x: (2.0, [1.0], 1), TypeError, "argument 2 of scale must be a number"),
        (lambda x: (2.0, np.ones(2, "f4"), 1), TypeError, "argument 2 .* host memory"),
        (lambda x: (2.0, bytes(8), 1), TypeError, "argument 2 .* host memory"),
        (lambda x: (2.0, (ctypes.c_float * 2)(), 1), TypeError, "argument 2 .* host memory"),
        (lambda x: (np.ones(1, "f4"), x, 1), TypeError, "argument 1 .* host memory"),
        (lambda x: (bytes(8), x, 1), TypeError, "8 bytes"),
        (lambda x: (2.0, x, 2**31), ValueError, "argument 3"),
        (lambda x: (2.0, x, 2**64 - 1), ValueError, "argument 3"),
        (lambda x: (2.0, x, 2**64), ValueError, "argument 3"),
        (lambda x: (2.0, x, np.uint64(2**64 - 1)), ValueError, "argument 3"),
        (lambda x: (1e300, x, 1), ValueError, "argument 1"),
    ],
)
def test_an_argument_that_does_not_suit_is_refused_by_name(program, arguments, kind, complaint):
    kernel = program.kernel("scale")
    # NumPy's scalars take another path from their second use on.
    for _ in range(2):
        with pytest.raises(kind, match=complaint):
            kernel(*arguments(Buffer(4)), **ONE)


@pytest.mark.parametrize(
    ("config", "kind"),
    [
        ({}, TypeError),
        ({"grid": 1}, TypeError),
        ({**ONE, "blocks": 1}, TypeError),
        ({**ONE, "grid": 1.0}, TypeError),
        ({**ONE, "grid": (1, True)}, TypeError),
        ({**ONE, "stream": "default"}, TypeError),
        ({**ONE, "grid": 0}, ValueError),
        ({**ONE, "grid": -1}, ValueError),
        ({**ONE, "grid": 2**32 + 1}, ValueError),
        ({**ONE, "grid": 2**64 + 1}, ValueError),
        ({**ONE, "grid": ()}, ValueError),
        ({**ONE, "block": (1, 1, 1, 1)}, ValueError),
        ({**ONE, "block": 2048}, ValueError),
        ({**ONE, "shared_memory": 2**32}, ValueError),
    ],
)
def test_a_launch_shape_that_cannot_be_is_refused(program, config, kind):
    with pytest.raises(kind, match=r"grid|block|stream|shared_memory"):
        program.kernel("nothing")(**config)


def test_a_closed_buffer_or_stream_is_refused(program):
    kernel = program.kernel("scale")
    with Buffer(4) as buffer, Buffer.pinned(4) as lent, Stream() as stream:
        view = lent.host
    for closed in (buffer, lent):
        with pytest.raises(cuhitch.ClosedError):
            kernel(2.0, closed, 1, **ONE)
    with pytest.raises(cuhitch.ClosedError):
        kernel(2.0, None, 0, stream=stream, **ONE)
    view.release()


def test_launches_leak_no_references(program):
    kernel, buffer, stream, pair = program.kernel("paired"), Buffer(4), Stream(), bytes(range(8))
    watched = (kernel, buffer, stream, pair, kernel._parameter_kinds)
    before = [sys.getrefcount(item) for item in watched]
    for _ in range(20):
        kernel(buffer, pair, stream=stream, **ONE)
        kernel(buffer, pair, grid=[1], block=1, stream=stream)
        with pytest.raises(TypeError):
            kernel(buffer, pair, pair, stream=stream, **ONE)
    assert [sys.getrefcount(item) for item in watched] == before
