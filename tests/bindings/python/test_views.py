"""Arrays for cuda::std::span and cuda::std::mdspan."""

import ctypes
import itertools
import os
import pickle
import struct
from types import SimpleNamespace

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer

ONE = {"grid": 1, "block": 1}
# Each type, and the struct module's letters for its dynamic extents and its strides.
VIEWS = {
    "flat": ("span<const float>", "Q"),
    "four": ("span<float, 4>", ""),
    "wide": ("span<float4>", "Q"),
    "bodies": ("span<Body>", "Q"),
    "right": ("mdspan<float, dextents<int, 2>>", "2i"),
    "left": ("mdspan<const float, dextents<size_t, 2>, layout_left>", "2Q"),
    "mixed": ("mdspan<const float, extents<int, dyn, 3, dyn>, layout_stride>", "5i"),
    "strided": ("mdspan<float, dextents<long long, 2>, layout_stride>", "4q"),
    "fixed": ("mdspan<float, extents<int, 2, 3>>", ""),
    "small": ("mdspan<const float, dextents<signed char, 2>, layout_stride>", "4b"),
    "scalar": ("mdspan<float, extents<int>>", ""),
    "cube": ("mdspan<float, dextents<int, 3>, layout_stride>", "6i"),
    "points": ("span<Point>", "Q"),
    "table": ("mdspan<Point, dextents<int, 2>>", "2i"),
    "vectors": ("mdspan<float4, dextents<int, 2>, layout_stride>", "4i"),
}
SOURCE = """
#include <cuda/std/mdspan>
using namespace cuda::std;
constexpr size_t dyn = dynamic_extent;
struct alignas(32) Body { double mass[4]; };
struct Point { double at[2]; };
struct Own : default_accessor<float> {};
template <class T, size_t N> __device__ void note(span<T, N> v, long long* out) {
  if (N == dyn) *out = v.size();
}
template <class V> __device__ void note(V v, long long* out) {
  if constexpr (V::rank() != 0) {
    for (int i = 0; i < V::rank(); ++i) if (V::static_extent(i) == dyn) *out++ = v.extent(i);
    for (int i = 0; i < V::rank(); ++i) if (!V::is_always_exhaustive()) *out++ = v.stride(i);
  }
}
template <class T, size_t N> __device__ const void* start(span<T, N> v) { return v.data(); }
template <class V> __device__ const void* start(V v) { return v.data_handle(); }
template <class V> __global__ void tell(V v, long long* out) {
  *out = (long long)start(v);
  note(v, out + 1);
}
namespace in { extern "C" __global__ void c_name(char, span<int> x) {} }
template <class T, int N> __global__ void computed(mdspan<T, extents<int, 2 * N>> x) {}
__global__ void own(mdspan<float, dextents<int, 1>, layout_right, Own>, span<int>) {}
"""
NAMES = {name: f"tell<{view}>" for name, (view, _) in VIEWS.items()}


@pytest.fixture(scope="module")
def views():
    return cuhitch.compile(SOURCE, names=[*NAMES.values(), "computed<float, 2>"])


def floats(*shape, strides=None, offset=0, typestr="<f4", read_only=False):
    """Another library's array. The strides are in bytes."""
    memory = Buffer(4096)
    interface = {"shape": shape, "strides": strides, "typestr": typestr, "version": 3}
    # The fake driver aligns less than a real one.
    address = memory.address + -memory.address % 256 + offset
    interface["data"] = address, read_only
    return SimpleNamespace(__cuda_array_interface__=interface, address=address, memory=memory)


def received(source, name, array):
    """The address, the dynamic extents and the strides, as the kernel reads them.

    The fake driver runs no code. It has CUDA 13.0, which lays them out in that order.
    """
    out, layout = Buffer(64), struct.Struct("Q" + VIEWS[name][1])
    source.kernel(NAMES[name])(array, out, **ONE)
    seen = ctypes.create_string_buffer(128)
    if driver := os.environ.get("CUHITCH_DRIVER"):
        ctypes.CDLL(driver).fake_launch_parameters(seen, len(seen))
        return layout.unpack_from(seen)
    return struct.unpack("8q", out.to_bytes())[: len(layout.unpack_from(seen))]


def typed(size, *shape):
    return Buffer(size).view(dtype="float32", shape=shape)


def records(doubles, *shape):
    return Buffer.from_host(np.zeros(shape, [("at", "f8", (doubles,))]))


TAKEN = {
    "a length": ("flat", lambda: floats(5), [5]),
    "all the elements of a matrix": ("flat", lambda: typed(24, 2, 3), [6]),
    "an untyped buffer": ("flat", lambda: Buffer(40), [10]),
    "a static length": ("four", lambda: floats(2, 2), []),
    "vectors": ("wide", lambda: floats(6, 2), [3]),
    "records": ("bodies", lambda: floats(7, typestr="|V32"), [7]),
    "a buffer of records": ("points", lambda: records(2, 2, 3), [6]),
    "no records": ("points", lambda: records(3, 0), [0]),
    "a table of records": ("table", lambda: records(2, 2, 3), [2, 3]),
    "records viewed as floats": ("flat", lambda: records(3, 4).view(dtype="float32"), [24]),
    "a shape": ("right", lambda: floats(2, 3), [2, 3]),
    "a buffer's shape": ("right", lambda: typed(48, 4, 3), [4, 3]),
    "rows of bytes": ("right", lambda: Buffer(24).view(shape=(2, 12)), [2, 3]),
    "Fortran's order": ("left", lambda: floats(2, 3, strides=(4, 8)), [2, 3]),
    "a row, which has both orders": ("left", lambda: floats(1, 3), [1, 3]),
    "mixed extents": ("mixed", lambda: floats(2, 3, 5), [2, 5, 15, 5, 1]),
    "a broadcast": ("mixed", lambda: floats(2, 3, 5, strides=(0, 4, 12)), [2, 5, 0, 1, 3]),
    "windows to read": ("small", lambda: floats(5, 4, strides=(4, 4)), [5, 4, 1, 1]),
    "windows that touch": ("strided", lambda: floats(5, 4, strides=(16, 4)), [5, 4, 4, 1]),
    "one window": ("strided", lambda: floats(1, 4, strides=(4, 4)), [1, 4, 4, 1]),
    "gaps": ("strided", lambda: floats(4, 3, strides=(8, 400), offset=4), [4, 3, 2, 100]),
    "static extents": ("fixed", lambda: floats(2, 3), []),
    "all that an index counts": ("small", lambda: floats(2, 7, strides=(480, 4)), [2, 7, 120, 1]),
    "no extent": ("scalar", floats, []),
    "rows of vectors": ("vectors", lambda: floats(2, 8, strides=(64, 4)), [2, 2, 4, 1]),
    "an axis for each vector": ("vectors", lambda: floats(2, 3, 4), [2, 3, 3, 1]),
}


@pytest.mark.parametrize("case", TAKEN)
def test_the_kernel_receives(views, case):
    name, make, expected = TAKEN[case]
    array = make()
    assert received(views, name, array) == (array.address, *expected)


def test_every_slice_in_every_order_may_be_written(views):
    whole = np.zeros((4, 5, 7), "f4")
    cuts = [np.s_[:], np.s_[::2], np.s_[::3], np.s_[1:3], np.s_[2:3]]
    kernel, out = views.kernel(NAMES["cube"]), Buffer(64)
    for cut in itertools.product(cuts, repeat=3):
        for order in itertools.permutations(range(3)):
            part = whole[cut].transpose(order)
            kernel(floats(*part.shape, strides=part.strides), out, **ONE)
    assert received(views, "cube", floats(2, 2, 2, strides=(4, 16, 8)))[4:] == (1, 4, 2)


def test_none_and_an_empty_array_are_empty(views):
    assert received(views, "flat", None) == (0, 0)
    assert received(views, "mixed", None) == (0, 0, 0, 1, 1, 1)
    assert received(views, "right", floats(0, 3)) == (0, 0, 3)
    views.kernel(NAMES["right"])(floats(0, 3), None, grid=0, block=1)


class Packed(ctypes.Structure):
    _pack_, _layout_ = 1, "ms"
    _fields_ = (("tag", ctypes.c_char), ("at", ctypes.c_double))


REFUSED = {
    "other elements": ("flat", lambda: floats(2, typestr="<i4"), TypeError, "of int32"),
    "read-only": ("right", lambda: floats(2, 3, read_only=True), TypeError, "read-only"),
    "a misaligned vector": ("wide", lambda: floats(4, offset=4), ValueError, "multiple of 16"),
    "a misaligned struct": ("bodies", lambda: floats(8, offset=16), ValueError, "multiple of 32"),
    "half a vector": ("wide", lambda: floats(6), TypeError, "does not divide"),
    "rows within a vector": (
        "vectors",
        lambda: floats(2, 4, strides=(24, 4)),
        TypeError,
        "does not divide",
    ),
    "other records": ("bodies", lambda: floats(4, typestr="|V24"), TypeError, "of 24 bytes"),
    "a buffer of other records": ("points", lambda: records(3, 4), TypeError, "of 24 bytes"),
    "a view of them all": ("points", lambda: records(3, 4).view(), TypeError, "of 24 bytes"),
    "a view of some": ("points", lambda: records(3, 9).view(96, 96), TypeError, "of 24 bytes"),
    "wrapped records": (
        "bodies",
        lambda: Buffer.wrap(floats(4, typestr="|V24")),
        TypeError,
        "of 24 bytes",
    ),
    "packed records": (
        "points",
        lambda: Buffer.from_host((Packed * 16)()),
        TypeError,
        "of 9 bytes",
    ),
    "a table of other records": ("table", lambda: records(3, 2, 4), TypeError, "of 24 bytes"),
    "another length": ("four", lambda: floats(5), TypeError, "extent 0 is fixed at 4"),
    "another extent": ("mixed", lambda: floats(2, 4, 5), TypeError, "extent 1 is fixed at 3"),
    "another rank": ("right", lambda: floats(2, 3, 1), TypeError, r"\(2, 3, 1\).* rank 2"),
    "a flat buffer": ("right", lambda: Buffer(24), TypeError, r"\(6\).* rank 2"),
    "two for a scalar": ("scalar", lambda: floats(2), TypeError, "rank 0"),
    "gaps in a span": ("flat", lambda: floats(3, strides=(8,)), ValueError, "C order"),
    "Fortran's order": ("right", lambda: floats(2, 3, strides=(4, 8)), ValueError, "C order"),
    "C order": ("left", lambda: floats(2, 3), ValueError, "Fortran's order"),
    "a broadcast": ("strided", lambda: floats(2, 3, strides=(0, 4)), ValueError, "broadcast"),
    "windows": ("strided", lambda: floats(5, 4, strides=(4, 4)), ValueError, "overlap"),
    "one shared": ("strided", lambda: floats(2, 4, strides=(12, 4)), ValueError, "overlap"),
    "three axes": ("cube", lambda: floats(2, 2, 2, strides=(4, 12, 8)), ValueError, "overlap"),
    "shared vectors": ("vectors", lambda: floats(2, 8, strides=(16, 4)), ValueError, "overlap"),
    "reversed": ("strided", lambda: floats(2, 3, strides=(12, -4), offset=8), ValueError, "negat"),
    "a broken stride": ("strided", lambda: floats(2, 3, strides=(30, 6)), ValueError, "whole"),
    "too many": ("small", lambda: floats(16, 8), ValueError, "128 elements.* at most 127"),
    "too far": ("small", lambda: floats(2, 8, strides=(480, 4)), ValueError, "at most 127"),
    "too long, if empty": ("small", lambda: floats(0, 300), ValueError, "at most 127"),
    "None": ("fixed", lambda: None, TypeError, "never empty"),
    "an address": ("flat", lambda: Buffer(4).address, TypeError, "knows its size"),
    "host memory": ("flat", lambda: memoryview(bytes(16)).cast("f"), TypeError, "host memory"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_is_refused_even_if_the_launch_is_strided(views, case):
    name, make, error, words = REFUSED[case]
    with pytest.raises(error, match=f"argument 1 of tell<.*{words}"):
        views.kernel(NAMES[name])(make(), None, strided=True, **ONE)


def test_parameters_tell_their_kind_elements_layout_and_rank(views):
    def told(name, index=0):
        it = views.parameters(name)[index]
        return it.kind, it.element_type, it.read_only, it.layout, it.rank

    assert told(NAMES["flat"]) == ("span", "float32", True, "right", 1)
    assert told(NAMES["flat"], 1) == ("pointer", "int64", False, None, None)
    assert told(NAMES["left"]) == ("mdspan", "float32", True, "left", 2)
    assert told(NAMES["mixed"]) == ("mdspan", "float32", True, "stride", 3)
    assert told(NAMES["scalar"]) == ("mdspan", "float32", False, "right", 0)
    assert told("computed<float, 2>") == ("mdspan", "float32", False, "right", 1)
    assert told("c_name", 1) == told("own", 1) == ("span", "int32", False, "right", 1)
    assert told("own") == ("mdspan", "float32", False, None, None)


def test_the_layout_travels_with_the_code(views, tmp_path):
    views.save(tmp_path / "views.fatbin")
    array = floats(2, 3, strides=(4, 8))
    for copy in (
        pickle.loads(pickle.dumps(views)),
        cuhitch.Program.load(tmp_path / "views.fatbin"),
        *map(cuhitch.Module, (views.cubin, views.fatbinary)),
    ):
        assert received(copy, "strided", array) == (array.address, 2, 3, 1, 2)


def test_with_no_layout_only_the_bytes_are_taken(views):
    symbol = views.lowered_name(NAMES["flat"])
    bare = cuhitch.Module(views.cubin.rpartition(b"\n// cuhitch note")[0]).kernel(symbol)
    for kernel, rest in ((bare, Buffer(64)), (views.kernel("own"), None)):
        with pytest.raises(TypeError, match=r"compiler did not tell.*compile the kernel with"):
            kernel(Buffer(4), rest, **ONE)
    bare(bytes(16), Buffer(64), **ONE)


def test_a_signature_leaves_a_span_as_it_is(views):
    kernel = views.kernel("c_name", signature="char, cuda::std::span<int> x")
    assert kernel.parameters == views.kernel("c_name").parameters
