"""The frameworks' own arrays for cuda::std::span and cuda::std::mdspan."""

import pytest

import cuhitch

SOURCE = """
#include <cuda/std/mdspan>
using namespace cuda::std;
template <class T, class Layout> using Cube = mdspan<T, dextents<int, 3>, Layout>;
template <class From, class To> __global__ void copy(Cube<const float, From> x, Cube<float, To> y) {
  for (int i = 0; i < y.extent(0); ++i)
    for (int j = 0; j < y.extent(1); ++j)
      for (int k = 0; k < y.extent(2); ++k) y(i, j, k) = x(i, j, k);
}
__global__ void count(span<float> x) { for (float& each : x) each += x.size(); }
"""
STRIDED, TO_LEFT = "copy<layout_stride, layout_stride>", "copy<layout_right, layout_left>"
ONE = {"grid": 1, "block": 1}
pytestmark = pytest.mark.usefixtures("no_collector")


@pytest.fixture(scope="module")
def views():
    return cuhitch.compile(SOURCE, names=[STRIDED, TO_LEFT])


def test_tensors_of_any_strides_need_no_copy(views, torch):
    whole = torch.randn(6, 5, 8, device="cuda")
    for x in (whole, whole.permute(2, 0, 1), whole[1::2, :, 3:], whole[:, :1].expand(6, 4, 8)):
        room = torch.zeros(*x.shape, 2, device="cuda")
        views.kernel(STRIDED)(x, room[..., 1], **ONE)
        assert torch.equal(room, torch.stack([torch.zeros_like(x), x], -1))
    left = torch.zeros(8, 5, 6, device="cuda").permute(2, 1, 0)
    views.kernel(TO_LEFT)(whole, left, **ONE)
    assert torch.equal(left, whole)
    assert (whole._version, left._version) == (0, 1)
    with pytest.raises(ValueError, match=r"argument 2 .* Fortran's order"):
        views.kernel(TO_LEFT)(whole, whole.clone(), **ONE)


def test_a_span_ends_where_its_tensor_does_also_in_a_graph(views, torch):
    x, graph, count = torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph(), views.kernel("count")
    count(x[2:5], **ONE)
    count(x[0], **ONE)
    with torch.cuda.graph(graph):
        count(x[6:], **ONE)
    graph.replay()
    graph.replay()
    assert x.tolist() == [1, 0, 3, 3, 3, 0, 4, 4]


def test_cupys_arrays_of_any_strides_need_no_copy(views, cupy):
    whole = cupy.arange(240, dtype="float32").reshape(6, 5, 8)
    for x in (whole, whole.transpose(2, 0, 1), whole[1::2, :, 3:]):
        y = cupy.zeros(x.shape, "float32", order="F")
        views.kernel(STRIDED)(x, y, **ONE)
        assert (y.get() == x.get()).all()
    with pytest.raises(ValueError, match="negative stride"):
        views.kernel(STRIDED)(whole[::-1], whole.copy(), **ONE)
