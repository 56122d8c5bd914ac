"""A cubin tells only sizes, so these fail if the compiler has lost the C++ types."""

import pytest

import cuhitch

STORE = 'extern "C" __global__ void store(float* x, float value) { *x = value; }\n'


def kinds(program):
    return [parameter.kind for parameter in program.kernel("store").parameters]


@pytest.mark.parametrize(
    "neighbour",
    [
        'extern "C" __global__ void any(int*) {}',
        '__device__ int twin(int x) { return x; }\nextern "C" __global__ void twin(int*) {}',
    ],
)
def test_a_kernel_whose_name_is_overloaded_costs_no_other_its_types(neighbour):
    assert kinds(cuhitch.compile(STORE + neighbour)) == ["pointer", "float"]


def test_a_precompiled_header_costs_no_types(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for edit in ("", "// edited"):
        program = cuhitch.compile(f"#include <cuda_fp16.h>\n{STORE}{edit}", options=["-pch"])
        assert kinds(program) == ["pointer", "float"]
