import ctypes
import inspect
import pydoc
from ctypes import byref

import pytest

import cuhitch
from cuhitch import Buffer, Stream, raw


def test_a_raw_call_returns_its_status_and_check_raises_it():
    device = raw.CUdevice()
    assert raw.cuInit(0) == raw.CUDA_SUCCESS
    assert raw.check(raw.cuDeviceGet(byref(device), 0)) is None
    status = raw.cuDeviceGet(byref(device), 99)
    assert status == raw.CUDA_ERROR_INVALID_DEVICE == 101
    with pytest.raises(cuhitch.Error) as caught:
        raw.check(status)
    error = caught.value
    assert (error.operation, error.name) == ("cuDeviceGet", "CUDA_ERROR_INVALID_DEVICE")
    assert (error.domain, error.code) == ("driver", 101)


def test_check_tells_the_libraries_apart_and_refuses_a_bare_number():
    with pytest.raises(cuhitch.Error) as caught:
        raw.check(raw.nvrtcVersion(None, None))
    assert (caught.value.domain, caught.value.name) == ("nvrtc", "NVRTC_ERROR_INVALID_INPUT")
    assert raw.nvrtcGetErrorString(6) == b"NVRTC_ERROR_COMPILATION"
    for stranger in (2, None, raw.cuInit):
        with pytest.raises(TypeError, match="status"):
            raw.check(stranger)


def test_raw_calls_take_this_packages_objects_and_plain_addresses():
    buffer, stream = Buffer(4), Stream()
    raw.check(raw.cuMemsetD8Async(buffer, 1, 4, stream))
    raw.check(raw.cuMemsetD8Async(buffer.address + 2, 2, 2, stream.native))
    raw.check(raw.cuStreamSynchronize(ctypes.c_void_p(stream.native)))
    assert buffer.to_bytes() == b"\1\1\2\2"
    stream.close()
    with pytest.raises(cuhitch.ClosedError):
        raw.cuStreamSynchronize(stream)


@pytest.mark.parametrize(
    "call",
    [
        raw.cuInit,
        lambda: raw.cuInit(0, 0),
        lambda: raw.cuInit(0.5),
        lambda: raw.cuDeviceGetCount("text"),
        lambda: raw.cudaMalloc3D(None, (1, 2, 3)),
    ],
)
def test_a_raw_call_with_the_wrong_arguments_raises_type_error(call):
    with pytest.raises(TypeError):
        call()


def test_help_shows_a_raw_functions_parameters():
    assert str(inspect.signature(raw.cuDeviceGet)) == "(device, ordinal, /)"
    assert str(inspect.signature(raw.cuCtxSynchronize)) == "()"
    assert "from_" in inspect.signature(raw.cuGraphAddDependencies).parameters
    text = pydoc.plain(pydoc.render_doc(raw.cuDeviceGet))
    assert "CUresult cuDeviceGet(CUdevice* device, int ordinal)" in text


def test_a_wrong_argument_of_a_raw_call_is_named():
    with pytest.raises(TypeError, match=r"argument 2 of cuDeviceGet, `int ordinal`, .* float"):
        raw.cuDeviceGet(byref(raw.CUdevice()), 0.5)
    with pytest.raises(TypeError, match=r"not 1: CUresult cuDeviceGet\(CUdevice\* device"):
        raw.cuDeviceGet(0)


def test_constants_structs_and_callbacks_have_nvidias_names():
    assert (raw.cudaMemcpyDefault, raw.cudaHostAllocWriteCombined, raw.CU_JIT_INPUT_PTX) == (
        4,
        4,
        1,
    )
    assert (raw.cudaCpuDeviceId, raw.CU_STREAM_PER_THREAD) == (-1, 2)
    assert ctypes.sizeof(raw.cudaDeviceProp) == 1008
    assert raw.cudaDeviceProp.multiProcessorCount.offset == 384
    assert raw.CUuuid is raw.cudaUUID_t
    assert raw.cudaStreamAttrValue is raw.cudaLaunchAttributeValue
    assert raw.cudaGraphNodeParams.kernel.offset == 16
    assert raw.dim3(1, 2, 3).z == 3
    assert raw.cudaHostFn_t._argtypes_ == (ctypes.c_void_p,)
    with pytest.raises(AttributeError):
        raw.dim3().w = 4
    with pytest.raises(AttributeError, match="cudaMallok"):
        raw.cudaMallok  # noqa: B018


def test_an_integer_that_fits_in_neither_sign_is_refused():
    value = ctypes.c_int()
    for number in (2**32, -(2**31) - 1):
        with pytest.raises(ValueError, match=r"does not fit .* of cuDeviceGet"):
            raw.cuDeviceGet(byref(value), number)
    assert raw.cuDeviceGet(byref(value), 2**32 - 1) == raw.CUDA_ERROR_INVALID_DEVICE
