import ctypes
import gc
import os

import pytest


@pytest.fixture
def fake():
    """The controls of the fake driver, as in tests/fakes/controls.h."""
    import cuhitch

    controls = ctypes.CDLL(os.environ["CUHITCH_DRIVER"])
    controls.fake_launch_stream.restype = ctypes.c_void_p
    cuhitch.synchronize()
    gc.collect()
    cuhitch.Device.current().trim()
    yield controls
    controls.fake_fail_call(None, 0, 0)
    controls.fake_hold_work(0)
