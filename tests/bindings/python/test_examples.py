"""The examples of the manual. On the fake driver no kernel runs, so gpu/ checks the results."""

import ctypes
from pathlib import Path

import cuhitch


def test_the_tour_runs(python, examples):
    assert len(python(examples / "tour.py").split("\n")) == 5
    assert len(python(examples / "first_kernel.py").split()) == 4


def test_the_bare_ctypes_binding_runs(python, examples):
    library = Path(cuhitch.__file__).with_name("libcuhitch.so.1")
    assert "cuhitch_stream_synchronize" in python(examples / "bare_ctypes.py", library)


def test_the_kernel_with_a_tensor_map_compiles_to_a_bulk_copy(examples):
    program = cuhitch.compile((examples / "tma.cu").read_text(), arch="sm_90")
    assert "cp.async.bulk.tensor.2d" in program.ptx
    source, out = program.parameters("transpose")
    assert (source.size, out.rank) == (ctypes.sizeof(cuhitch.raw.CUtensorMap), 2)


def test_mandelbrot_writes_a_png_with_the_standard_library_alone(python, examples, tmp_path):
    assert " ms" in python("-S", examples / "mandelbrot.py", "set.png", "--width=96")
    assert (tmp_path / "set.png").read_bytes().startswith(b"\x89PNG\r\n\x1a\n")
