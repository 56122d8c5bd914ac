"""nvJitLink behind the linker, with no GPU."""

import pytest
from built import RELEASES

PIECES = """
    def piece(text, option="-dlto"):
        return cuhitch.compile(text, arch="sm_80", options=["-rdc=true", option])
    CALLER = '__device__ int twice(int); extern "C" __global__ void k(int* x) { *x = twice(*x); }'
    CALLED = "__device__ int twice(int x) { return 2 * x; }"
"""


@pytest.fixture(params=[12, 13])
def link(python, request, tmp_path):
    """NVRTC must be no newer than nvJitLink."""
    nvrtc = next(RELEASES.glob(f"{'12.4' if request.param == 12 else '13.0'}/lib/libnvrtc.so.*"))
    variables = {"CUHITCH_CUDA_VERSION": request.param, "CUHITCH_NVRTC": nvrtc}
    variables |= {"CUHITCH_CACHE_DIR": tmp_path, "CUHITCH_CACHE_MAX_MB": 10}
    return lambda code, **more: python(PIECES + code, **variables, **more)


def test_optimizes_across_pieces_only_with_dlto(link):
    assert link("""
    def has_call(option):
        linker = cuhitch.Linker(arch="sm_80").add(piece(CALLER, option))
        linked = linker.add(piece(CALLED, option)).link()
        assert linked.arch == "sm_80" and b".text.k" in linked.cubin
        return b".text._Z5twicei" in linked.cubin
    answer(has_call("-lineinfo"), has_call("-dlto"), piece(CALLED).cached, has_call("-dlto"))
    """) == [True, False, True, False]


def test_dlto_keeps_the_options_that_change_the_code(link):
    *changes, conflict, arch = link("""
    SOURCE = '__global__ void k(float* x) { *x = *x * x[1] + x[2] / x[3] * sqrtf(x[4]); }'
    def linked(*options, arch="sm_80", source=SOURCE):
        program = cuhitch.compile(source, arch=arch, options=[*options, "-dlto"])
        return cuhitch.Linker(arch=arch.rstrip("a")).add(program).link()
    def code(*options):
        import struct
        cubin = linked(*options).cubin
        table, count = struct.unpack_from("<Q12xH", cubin, 40)
        rows = [struct.unpack_from("<IIQQQQ", cubin, table + 64 * at) for at in range(count)]
        return b"".join(cubin[row[4] : row[4] + row[5]] for row in rows if row[2] & 4)
    options = "--fmad=false", "--ftz=true", "--prec-div=false", "--prec-sqrt=false", "-Xptxas=-O0"
    linker = cuhitch.Linker(arch="sm_80").add(piece(CALLER))
    fast = cuhitch.compile(CALLED, arch="sm_80", options=["-dlto", "--use_fast_math"])
    special = '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }'
    answer(*[code(option) != code() for option in options], failure(lambda: linker.add(fast)),
           linked(arch="sm_90a", source=special).arch)
    """)
    assert changes == [True] * 5
    assert "needs -ftz=1 and an earlier input -ftz=0" in conflict
    assert arch == "sm_90a"


def test_a_failed_link_has_its_log_and_leaves_the_linker_as_it_was(link):
    error, size = link("""
    linker = cuhitch.Linker(arch="sm_80").add(piece(CALLER))
    answer(failure(linker.link), len(linker.add(piece(CALLED)).link().cubin))
    """)
    assert "cannot link for sm_80" in error
    assert "twice" in error
    assert size > 1000


def test_leaves_the_signal_handlers_and_the_locale_alone(link):
    assert link("""
    import locale
    def handler(number):
        action = (ctypes.c_void_p * 32)()
        ctypes.CDLL(None).sigaction(number, None, action)
        return action[0]
    locale.setlocale(locale.LC_ALL, "C.UTF-8")
    pieces = piece(CALLER), piece(CALLED)
    before = [handler(number) for number in range(1, 32)]
    cuhitch.Linker(arch="sm_80").add(pieces[0]).add(pieces[1]).link()
    after = [handler(number) for number in range(1, 32)]
    answer(before == after, locale.setlocale(locale.LC_NUMERIC))
    """) == [True, "C.UTF-8"]


def test_says_what_is_lacking(link):
    unlinked, virtual = link("""
    answer(failure(lambda: piece(CALLED).cubin), failure(lambda: cuhitch.Linker(arch="compute_80")))
    """)
    assert "compiled with -dlto; link it first" in unlinked
    assert "a link makes a cubin" in virtual
    [error] = link(
        "    answer(failure(lambda: cuhitch.Linker(arch='sm_80')))", CUHITCH_NVJITLINK="none"
    )
    assert "a link for a named architecture needs nvJitLink" in error
