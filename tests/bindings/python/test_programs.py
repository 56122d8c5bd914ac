import ctypes
import struct
import subprocess
import sys
import tracemalloc

import pytest

import cuhitch
from cuhitch import Linker, Module

EMPTY = 'extern "C" __global__ void k() {}'


def test_a_program_takes_headers_folders_and_options_and_gives_ptx_cubin_and_log(tmp_path):
    (tmp_path / "disk.h").write_text("#define B 20")
    program = cuhitch.compile(
        '#include "a.h"\n#include <disk.h>\n#include "b.h"\n__device__ int sum = A + B + C + D;'
        + EMPTY,
        arch="sm_80",
        options=(f"-D{name}" for name in ["C=300"]),
        headers={"a.h": "#define A 1", "b.h": b"#define D 4000"},
        include_dirs=[tmp_path],
    )
    assert "sum = 4321" in program.ptx
    assert program.cubin.startswith(b"\x7fELF")
    assert b"\0" in program.cubin
    assert (program.arch, program.log, program.cached) == ("sm_80", "", False)


def test_many_options_that_nothing_else_holds_all_reach_the_compiler():
    options = (f"-DN{number}={number}" for number in range(300))
    source = f"static_assert({'+'.join(f'N{number}' for number in range(300))} == 44850);"
    assert cuhitch.compile(source + EMPTY, options=options).log == ""


def test_outputs_and_dropped_programs_are_freed(program):
    from cuhitch._flat import api, get_struct

    tracemalloc.start()
    try:
        sizes = [len(program.cubin) + len(program.ptx) + len(program.log) for _ in range(20)]
        assert tracemalloc.get_traced_memory()[0] < 3 * sizes[0]
    finally:
        tracemalloc.stop()
    handle = cuhitch.compile(EMPTY)._handle
    with pytest.raises(cuhitch.ClosedError):
        get_struct("program_info", api.program_get_info, handle)


def test_warnings_are_kept():
    assert "unused" in cuhitch.compile("__global__ void k() { int unused; }").log


def test_a_compile_error_has_the_log_even_if_that_is_not_utf8():
    with pytest.raises(cuhitch.CompileError) as caught:
        cuhitch.compile(b"__global__ void k() { missing = 1; } // caf\xe9", name="mine.cu")
    error = caught.value
    assert (error.name, error.domain, error.code) == ("NVRTC_ERROR_COMPILATION", "nvrtc", 6)
    assert "mine.cu" in error.log
    assert '"missing" is undefined' in error.log
    assert error.log.strip() in str(error)


def test_a_program_without_machine_code_does_not_give_an_empty_cubin():
    program = cuhitch.compile(EMPTY, arch="compute_80")
    assert ".entry k" in program.ptx
    with pytest.raises(cuhitch.Error, match="compute_80"):
        program.cubin  # noqa: B018


def test_a_template_is_found_by_its_name_expression(program):
    assert program.lowered_name("store<double>") == "_Z5storeIdEvPT_S0_"
    assert program.kernel("store<double>").name == "store<double>"
    with pytest.raises(cuhitch.NameNotFoundError, match="scale") as caught:
        program.kernel("scal")
    assert isinstance(caught.value, LookupError)


def test_the_cache_hits_until_an_included_file_changes(tmp_path):
    header = tmp_path / "value.h"
    source = '#include "value.h"\n__device__ int value = VALUE;' + EMPTY

    def build(**settings):
        return cuhitch.compile(source, include_dirs=[tmp_path], **settings)

    cuhitch.cache.set_dir(tmp_path / "cache")
    cuhitch.cache.set_max_mb(5)
    try:
        header.write_text("#define VALUE 11")
        assert [build().cached, build().cached, build(cache=False).cached] == [False, True, False]
        header.write_text("#define VALUE 22")
        assert "value = 22" in build().ptx
        info = cuhitch.cache.info()
        assert (info.dir, info.trusted, info.max_mb) == (str(tmp_path / "cache"), True, 5)
        assert info.size > info.entry_count > 0

        # What a writer that died half way would have left.
        for entry in filter(lambda path: path.is_file(), (tmp_path / "cache").rglob("*")):
            entry.write_bytes(entry.read_bytes()[: entry.stat().st_size // 2])
        rebuilt = build()
        assert not rebuilt.cached
        assert "value = 22" in rebuilt.ptx
        cuhitch.cache.clear()
        assert cuhitch.cache.info().entry_count == 0
    finally:
        cuhitch.cache.set_dir(None)
        cuhitch.cache.set_max_mb(0)


def test_a_program_loads_one_module_so_that_its_globals_persist(program):
    assert program.global_variable("counter").address == program.global_variable("counter").address
    counter = Module(program).global_variable("counter")
    assert counter.address != program.global_variable("counter").address
    counter.write(struct.pack("i", 41))
    assert counter.to_bytes() == b"\x29\0\0\0"


def test_a_module_loads_from_bytes_text_and_files(program, tmp_path):
    path = tmp_path / "código.cubin"
    path.write_bytes(program.cubin)
    for module in (Module(program.cubin), Module(program.ptx), Module.load_file(path)):
        with module:
            kernel = module.kernel("nothing")
        kernel(grid=1, block=1)
    cuhitch.synchronize()
    with pytest.raises(cuhitch.FileError, match=r"absent\.cubin") as caught:
        Module.load_file(tmp_path / "absent.cubin")
    assert isinstance(caught.value, OSError)
    with pytest.raises(cuhitch.Error) as caught:
        Module(program.cubin[:200])
    assert caught.value.name == "CUHITCH_ERROR_INVALID_IMAGE"


def test_a_linker_joins_programs_images_and_files(tmp_path):
    sources = [
        '__device__ int a(), b(); extern "C" __global__ void k(int* x) { *x = a() + b(); }',
        "__device__ int a() { return 40; }",
        "__device__ int b() { return 2; }",
    ]
    main, first, second = (cuhitch.compile(source, options=["-rdc=true"]) for source in sources)
    (tmp_path / "b.ptx").write_text(second.ptx)
    linker = (
        Linker().add(main).add(first.ptx, kind="ptx", name="a.ptx").add_file(tmp_path / "b.ptx")
    )
    assert repr(linker) == "<cuhitch.Linker with 3 inputs>"
    linked = linker.link()
    assert linked.cubin.startswith(b"\x7fELF")
    assert [parameter.kind for parameter in linked.kernel("k").parameters] == ["pointer"]


@pytest.mark.parametrize(
    "use", [Module, lambda ptx: Linker().add(ptx).link()], ids=["load", "link"]
)
def test_a_load_or_link_error_has_the_drivers_log(use):
    source = 'extern "C" { __device__ int absent(); __global__ void k(int* x) { *x = absent(); } }'
    ptx = cuhitch.compile(source, options=["-rdc=true"]).ptx
    with pytest.raises(cuhitch.Error) as caught:
        use(ptx)
    assert "absent" in caught.value.log
    assert caught.value.log.strip() in str(caught.value)


def test_a_kernel_describes_itself(program):
    kernel = program.kernel("scale")
    assert [(p.kind, p.size, p.offset) for p in kernel.parameters] == [
        ("float", 4, 0),
        ("pointer", 8, 8),
        ("signed", 4, 16),
    ]
    assert "scale(float:4, pointer:8, signed:4)" in repr(kernel)
    threads = ctypes.c_int()
    cuhitch.raw.check(cuhitch.raw.cuFuncGetAttribute(ctypes.byref(threads), 0, kernel.native))
    assert threads.value == 1024
    assert kernel.attribute("max_threads_per_block") == kernel.attribute(0) == 1024
    kernel.set_attribute("max_dynamic_shared_memory", 50_000)
    assert kernel.attribute("max_dynamic_shared_memory") == 50_000
    block, grid = kernel.suggest_block_size()
    assert block % 32 == 0 < grid


def test_a_process_may_end_while_a_daemon_thread_loads_nvrtc():
    script = f"""import cuhitch, threading, time
compile = cuhitch.compile
threading.Thread(target=lambda: compile({EMPTY!r}, arch="sm_80", cache=False), daemon=True).start()
while "libnvrtc.so" not in open("/proc/self/maps").read(): pass
time.sleep(%f)"""
    for step in range(6):
        subprocess.run([sys.executable, "-c", script % (step / 500)], check=True, timeout=60)
