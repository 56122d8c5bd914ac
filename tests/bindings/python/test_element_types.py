import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer

ONE = {"grid": 1, "block": 1}
POINTERS = {
    "plain": "float*",
    "reads": "const float* __restrict__",
    "index": "int*",
    "any": "void*",
    "bytes": "unsigned char*",
    "vector": "float4*",
    "record": "Record*",
    "half": "__half*",
    "brain": "__nv_bfloat16*",
    "wide": "uint4*",
    "pairs": "int2*",
    "cutlass": "cutlass::bfloat16_t*",
}


@pytest.fixture(scope="module")
def pointers():
    lines = ["#include <cuda_bf16.h>", "#include <cuda_fp16.h>", "struct Record { int a; };"]
    lines += ["namespace cutlass { struct bfloat16_t { short bits; }; }"]
    lines += [f'extern "C" __global__ void k_{n}({kind} x) {{}}' for n, kind in POINTERS.items()]
    return cuhitch.compile("\n".join(lines))


class ReadOnly:
    def __init__(self, buffer):
        self.buffer = buffer
        interface = buffer.__cuda_array_interface__
        self.__cuda_array_interface__ = {**interface, "data": (buffer.address, True)}


@pytest.mark.parametrize(
    ("name", "dtype", "wanted"),
    [
        ("plain", "float64", "float32"),
        ("index", "int64", "int32"),
        ("brain", "float16", "bfloat16"),
        ("cutlass", "float16", "bfloat16"),
        ("plain", "uint8", "float32"),
        ("vector", "bfloat16", "vectors of 4 float32"),
        ("pairs", "int64", "vectors of 2 int32"),
    ],
)
def test_other_elements_are_refused_by_name(pointers, name, dtype, wanted):
    with pytest.raises(TypeError, match=f"1 of k_{name}.* {dtype}, .* {wanted}; convert"):
        pointers.kernel(f"k_{name}")(Buffer(16).view(dtype=dtype), **ONE)


def test_plain_bytes_have_no_element_type_but_an_array_of_uint8_has(pointers):
    plain = pointers.kernel("k_plain")
    for buffer in (Buffer(4).view(), Buffer.managed(4), Buffer.from_host(bytearray(4))):
        plain(buffer, **ONE)
    with pytest.raises(TypeError, match="uint8"):
        plain(Buffer.from_host(np.zeros(4, "u1")), **ONE)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("wide", "bfloat16"),
        ("plain", "complex64"),
        ("index", "uint32"),
        ("any", "float64"),
        ("bytes", "float64"),
        ("vector", "float32"),
        ("record", "float64"),
        ("half", "int16"),
    ],
)
def test_what_is_plainly_meant_is_launched_in_silence(pointers, name, dtype):
    assert pointers.kernel(f"k_{name}")(Buffer(16).view(dtype=dtype), **ONE) is None


def test_a_read_only_array_needs_a_pointer_to_const(pointers):
    array = ReadOnly(Buffer(16).view(dtype="f4"))
    for argument in (array, Buffer.wrap(array)):
        pointers.kernel("k_reads")(argument, **ONE)
        with pytest.raises(TypeError, match="read-only"):
            pointers.kernel("k_plain")(argument, **ONE)


def test_a_parameter_says_what_it_points_to(pointers):
    reads, anything = (pointers.kernel(name).parameters[0] for name in ("k_reads", "k_any"))
    assert (reads.element_type, reads.read_only) == ("float32", True)
    assert (anything.element_type, anything.read_only) == (None, False)


@pytest.mark.parametrize("stream", [None, 0])
def test_a_copy_between_other_elements_is_refused(stream):
    singles, doubles = np.arange(4, dtype="f4"), np.ones(2, "f8")
    buffer = Buffer.from_host(singles)
    for copy in (
        lambda: buffer.write(doubles, stream=stream),
        lambda: buffer.copy_from(Buffer.from_host(doubles), stream=stream),
        lambda: Buffer.from_host(doubles).read_into(singles, stream=stream),
    ):
        with pytest.raises(TypeError, match="source has float64 and the target has float32"):
            copy()
    assert buffer.to_numpy().tolist() == singles.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("held", "given"), [("f4", "u1"), ("u1", "f8"), ("i4", "u4"), ("c8", "f4"), ("f2", "u2")]
)
def test_a_copy_of_what_is_plainly_meant_passes(held, given):
    buffer = Buffer(8).view(dtype=held)
    buffer.write(np.frombuffer(b"12345678", given))
    assert buffer.to_bytes() == b"12345678"


@pytest.mark.parametrize("dtype", [">f4", ">i8", ">c8", "longdouble"])
def test_host_numbers_that_a_gpu_would_misread_do_not_pass_for_plain_bytes(pointers, dtype):
    odd = np.ones(2, dtype)
    buffer, singles = Buffer.from_host(odd), Buffer(odd.nbytes).view(dtype="f4")
    with pytest.raises(TypeError, match="array of another type"):
        pointers.kernel("k_plain")(buffer, **ONE)
    for copy in (singles.write, singles.read_into):
        with pytest.raises(TypeError, match="has another type"):
            copy(odd)
    pointers.kernel("k_bytes")(buffer, **ONE)
    pointers.kernel("k_plain")(buffer.view(dtype="f4"), **ONE)
    buffer.read_into(back := np.zeros_like(odd))
    assert back.tolist() == [1, 1]
