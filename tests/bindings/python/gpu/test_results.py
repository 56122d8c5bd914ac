import ctypes
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer, Event, Linker, Module, Stream, raw

ONE = {"grid": 1, "block": 1}


def read(buffer, dtype="f4"):
    return np.frombuffer(buffer.to_bytes(), dtype).tolist()


def test_a_kernel_gets_every_kind_of_number(program):
    values, out = [-1, 65535, -(2**31), 2**63, -1.0, 0.1, True, 1.5], Buffer(64)
    program.kernel("mixed")(out, *values, **ONE)
    assert read(out, "f8") == values
    program.kernel("store<double>")(out, 3, **ONE)
    assert read(out, "f8")[0] == 3.0
    program.kernel("paired")(out, struct.pack("if", 3, 0.5), **ONE)
    assert read(out)[0] == 1.5


@pytest.mark.parametrize("make", [Buffer, Buffer.managed, lambda n: Buffer.pinned(n, mapped=True)])
def test_a_kernel_works_on_a_view_of_each_kind_of_memory(program, make):
    buffer = make(16)
    buffer.write(np.ones(4, "f4"))
    program.kernel("scale")(2.0, buffer.view(4), 2, grid=1, block=32)
    assert read(buffer) == [1, 2, 2, 1]


def test_a_global_starts_with_its_value_and_counts_the_threads(program):
    module = Module(program)
    assert read(module.global_variable("counter"), "i4") == [7]
    module.kernel("count")(grid=(2, 3), block=(4, 1, 5))
    assert read(module.global_variable("counter"), "i4") == [127]


def test_linked_code_runs_and_a_missing_function_is_in_the_log():
    main = '__device__ int a(); extern "C" __global__ void k(int* x) { *x = a(); }'
    sources = (main, "__device__ int a() { return 42; }")
    first, second = (cuhitch.compile(source, options=["-rdc=true"]) for source in sources)
    out = Buffer(4)
    Linker().add(first).add(second).link().kernel("k")(out, **ONE)
    assert read(out, "i4") == [42]
    with pytest.raises(cuhitch.Error) as caught:
        Linker().add(first).link()
    assert "_Z1av" in caught.value.log


def test_a_graph_follows_a_second_stream_and_keeps_its_buffers(program):
    kernel, first, second = program.kernel("scale"), Stream(), Stream()
    out, middle = Buffer(4), Buffer.from_host(np.float32(1))
    with first.capture() as graph:
        second.wait(Event().record(first))
        kernel(2.0, middle, 1, stream=second, **ONE)
        out.copy_from(middle, stream=second)
        first.wait(Event().record(second))
    middle.close()
    for _ in range(3):
        graph.launch(first)
    assert read(out) == [8]


def test_the_runtime_shares_memory_and_fills_its_structs():
    pointer, properties = ctypes.c_void_p(), raw.cudaDeviceProp()
    raw.check(raw.cudaGetDeviceProperties(properties, 0))
    assert properties.multiProcessorCount == cuhitch.Device(0).info.multiprocessor_count
    raw.check(raw.cudaMalloc(ctypes.byref(pointer), 4))
    raw.check(raw.cudaMemcpy(pointer, b"abcd", 4, raw.cudaMemcpyHostToDevice))
    assert Buffer.wrap(pointer, 4).to_bytes() == b"abcd"
    raw.check(raw.cudaFree(pointer))
    pitched = raw.cudaPitchedPtr()
    raw.check(raw.cudaMalloc3D(pitched, raw.cudaExtent(10, 20, 3)))
    assert (pitched.xsize, pitched.ysize) == (10, 20)
    raw.check(raw.cudaFree(pitched.ptr))


def test_a_fault_is_raised_once_waited_for_and_the_exit_is_silent(python):
    code = """
        import cuhitch
        kernel = cuhitch.compile('extern "C" __global__ void k(int* x) { *x = 1; }').kernel("k")
        kept = cuhitch.Buffer(4)
        try:
            with cuhitch.Buffer(4), cuhitch.Stream() as stream:
                kernel(None, grid=1, block=1, stream=stream)
                stream.synchronize()
        except cuhitch.Error as error:
            print(error.operation, error.code)
    """
    assert python(code) == "cuhitch_wait_for 700"


def test_the_examples_compute_what_the_manual_says(python, examples, tmp_path):
    assert python(examples / "tour.py").split("\n")[:3] == ["2.0", "6.0", "48.0"]
    assert python(examples / "first_kernel.py") == "[0. 2. 4. 6.]"
    library = Path(cuhitch.__file__).with_name("libcuhitch.so.1")
    assert python(examples / "bare_ctypes.py", library).startswith("[2.0, 4.0, 6.0, 8.0]")
    python(examples / "mandelbrot.py", "set.png", "--width=300")
    png = (tmp_path / "set.png").read_bytes()
    rows = np.frombuffer(zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :]), "u1")
    is_inside = rows.reshape(200, -1)[:, 1:].reshape(200, 300, 3).sum(axis=2) == 0
    # The set's area is about 1.507, and the picture shows 3.6 by 2.4.
    assert is_inside.mean() * 3.6 * 2.4 == pytest.approx(1.507, abs=0.1)


@pytest.fixture(scope="module")
def kinds():
    if cuhitch.Device.current().compute_capability < (9, 0):
        pytest.skip("needs compute capability 9.0")
    return cuhitch.compile((Path(__file__).parents[3] / "kernel/launch_kinds.cu").read_text())


def zeros(count):
    return Buffer.from_host(np.zeros(count, "i4"))


def test_a_cluster_shares_its_memory(kinds):
    kinds.kernel("cluster_sums")(out := zeros(8), grid=8, block=1, cluster=4)
    assert out.to_numpy().tolist() == [10] * 4 + [26] * 4


def test_a_cooperative_grid_waits_for_itself_unless_it_is_too_large(kinds):
    kernel = kinds.kernel("grid_sums")
    kernel(out := zeros(8), zeros(1), grid=8, block=32, cooperative=True)
    assert out.to_numpy().tolist() == [36] * 8
    with pytest.raises(ValueError, match="cooperative"):
        kernel(out, zeros(1), grid=1 << 20, block=32, cooperative=True)


def test_a_dependent_kernel_starts_early(kinds):
    first, second = map(kinds.kernel, ("slow_producer", "early_consumer"))
    stream, state = Stream(), zeros(3)
    first(state, grid=1, block=1, stream=stream)
    second(state, grid=1, block=1, stream=stream, dependent=True)
    assert state.to_numpy().tolist() == [42, 1, 43]


@pytest.mark.parametrize("wait", ["stream.synchronize", "cuhitch.synchronize", "out.to_bytes"])
def test_a_signal_ends_a_wait_long_before_the_kernel_does(python, wait):
    code = f"""
        import signal, cuhitch
        source = 'extern "C" __global__ void k(volatile int* go) {{ while (!*go) {{}} }}'
        go, out, stream = cuhitch.Buffer.pinned(4, mapped=True), cuhitch.Buffer(4), cuhitch.Stream()
        go.host[:] = bytes(4)
        kernel = cuhitch.compile(source).kernel("k")
        kernel(go, grid=1, block=1, stream=stream)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            {wait}()
        except KeyboardInterrupt:
            print(stream.done)
        go.host[0] = 1
        {wait}()
    """
    assert python(code) == "False"


def test_a_correct_program_is_clean_under_compute_sanitizer(examples):
    if not (sanitizer := shutil.which("compute-sanitizer")):
        pytest.skip("needs compute-sanitizer")
    threaded = """if True:
        import runpy, sys, threading, cuhitch
        names = runpy.run_path(sys.argv[1])
        launch = lambda: names["scale"](2.0, names["x"], 1024, grid=4, block=256)
        thread = threading.Thread(target=launch)
        thread.start()
        thread.join()
        cuhitch.Device(0).reset()
        cuhitch.Buffer(4).fill(0)
    """
    command = [
        sanitizer,
        "--error-exitcode=9",
        sys.executable,
        "-c",
        threaded,
        examples / "tour.py",
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert "ERROR SUMMARY: 0 errors" in result.stdout, result.stdout[-3000:] + result.stderr
    assert result.returncode == 0
