"""One file for several GPUs, with the types of its kernels' parameters."""

import pickle
from pathlib import Path

import pytest

import cuhitch
from cuhitch import Buffer, Linker, Module, Program

SOURCE = """
enum Mode { plain };
struct Pair { short a, b; };
__device__ int chosen = __CUDA_ARCH__;
extern "C" __global__ void scale(float factor, const float* x, unsigned n, Mode, Pair) {}
template <class T> __global__ void put(T* x) { *x = 1; }
"""


def build(arch, **settings):
    return cuhitch.compile(SOURCE, arch=arch, names=["put<short>"], **settings)


def chosen(program):
    return int.from_bytes(program.global_variable("chosen").to_bytes(), "little") // 10


@pytest.fixture(scope="module")
def own():
    """The number of this GPU's architecture."""
    return int(build(None).arch.split("_")[1])


def test_every_image_keeps_the_names_and_the_types(tmp_path):
    program = build(None)
    expected = program.kernel("scale").parameters
    assert [p.kind for p in expected] == ["float", "pointer", "unsigned", "integer", "struct"]
    for image in (program.cubin, program.ptx.replace("\n", "\r\n").encode(), program.fatbinary):
        (tmp_path / "image").write_bytes(image)
        loaded = Program.load(tmp_path / "image")
        assert loaded.parameters("scale") == expected
        for source in (loaded, pickle.loads(pickle.dumps(loaded)), Module(image)):
            assert source.kernel("scale").parameters == expected
            with pytest.raises(cuhitch.Error):
                source.kernel("put<short>")(1.5, grid=1, block=1)
            source.kernel("put<short>")(Buffer(2), grid=1, block=1)


def test_the_best_code_for_the_device_is_loaded(own, tmp_path):
    archs = sorted({"sm_75", "sm_80", f"sm_{own}", "sm_120"}, key=lambda it: int(it[3:]))
    build(archs[::-1]).save(tmp_path / "k.fatbin")
    program = Program.load(tmp_path / "k.fatbin")
    assert program.archs == pickle.loads(pickle.dumps(program)).archs == archs
    assert program.fatbinary == (tmp_path / "k.fatbin").read_bytes()
    assert program.fatbinary.count(b".version") == 1
    assert chosen(program) == chosen(Module.load_file(tmp_path / "k.fatbin")) == own
    assert chosen(Linker().add(build(archs, options=["-rdc=true"]).fatbinary).link()) == own
    assert len(build(["compute_75", "sm_121"]).kernel("scale").parameters) == 5
    with pytest.raises(cuhitch.Error, match="take its fatbinary"):
        program.cubin  # noqa: B018


def test_a_program_for_other_gpus_says_what_it_has_and_what_would_serve(own):
    with pytest.raises(cuhitch.Error, match=f"for sm_103a, sm_121, .* for sm_{own} too"):
        build(["sm_121", "sm_103a"]).kernel("scale")


def test_all_is_the_first_gpu_of_each_generation():
    archs = build("all").archs
    assert {"sm_80", "sm_90", "sm_100", "sm_120"} < set(archs)
    assert "sm_86" not in archs


def test_bad_lists_and_files_are_refused(tmp_path):
    with pytest.raises(ValueError, match="at least one"):
        build([])
    with pytest.raises(cuhitch.Error, match="'90' is not an architecture"):
        build(["sm_80", "90"])
    with pytest.raises(cuhitch.CompileError, match="for sm_90"):
        cuhitch.compile("static_assert(__CUDA_ARCH__ != 900);", arch=["sm_80", "sm_90", "sm_120"])
    ptx = build("compute_80").ptx
    for text, cause in (
        (ptx.replace("note 1", "note 2"), "a later cuhitch"),
        (ptx[: ptx.index("// cuhitch note")], "load it as a module"),
    ):
        (tmp_path / "k.ptx").write_text(text)
        with pytest.raises(cuhitch.Error, match=cause):
            Program.load(tmp_path / "k.ptx")


def test_a_file_of_format_1_still_opens():
    program = Program.load(Path(__file__).with_name("format-1.fatbin"))
    assert program.archs == ["compute_75", "sm_80"]
    assert program.lowered_name("put<short>") == "_Z3putIsEvPT_"
    assert [(p.kind, p.element_type, p.read_only) for p in program.parameters("scale")[:2]] == [
        ("float", None, False),
        ("pointer", "float32", True),
    ]
    assert program.kernel("put").parameters[0].element_type == "int16"
