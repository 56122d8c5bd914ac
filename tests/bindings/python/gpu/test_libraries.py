import importlib.util

import pytest

GEMM = """
    import ctypes, sys
    import cuhitch
    from cuhitch import raw

    if sys.argv[1] == "cuhitch":
        cuhitch.load("cublas")
    import torch

    a, b = torch.rand(2, 64, 64, device="cuda")
    expected, c = a @ b, torch.empty_like(a)
    handle, one, zero = ctypes.c_void_p(), ctypes.c_float(1), ctypes.c_float(0)
    raw.check(raw.cublasCreate(ctypes.byref(handle)))
    raw.check(raw.cublasSgemm(handle, 0, 0, 64, 64, 64, ctypes.byref(one), b.data_ptr(), 64,
                              a.data_ptr(), 64, ctypes.byref(zero), c.data_ptr(), 64))
    copies = {line.split()[-1] for line in open("/proc/self/maps") if "/libcublas" in line}
    print(torch.allclose(c, expected), len(copies))
"""


@pytest.mark.parametrize("first", ["torch", "cuhitch"])
def test_a_gemm_beside_pytorch_shares_its_cublas_and_cublaslt(python, first):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    assert python(GEMM, first, CUHITCH_PATH="") == "True 2"
