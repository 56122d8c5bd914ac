import gc

import pytest


def framework(name):
    gc.disable()
    module = pytest.importorskip(name)
    gc.freeze()
    gc.enable()
    return module


@pytest.fixture
def torch():
    return framework("torch")


@pytest.fixture
def cupy():
    return framework("cupy")
