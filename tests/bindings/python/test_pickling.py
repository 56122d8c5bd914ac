import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer, Module


@pytest.mark.parametrize(
    "again", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
)
def test_programs_and_kernels_can_be_copied_and_pickled(program, again):
    twin = again(program)
    assert (twin.cubin, twin.ptx) == (program.cubin, program.ptx)
    assert twin.kernel("store<double>").parameters == program.kernel("store<double>").parameters
    for source in (program, Module(program), Module(bytearray(program.cubin))):
        kernel = source.kernel("scale")
        other, parameters = again(kernel), kernel.parameters
        kernel.close()
        assert other.parameters == parameters
        other(np.float32(1), Buffer(4), np.int32(1), grid=1, block=1)


def test_what_release_1_1_pickled_still_opens():
    stored = Path(__file__).with_name("of-1.1.pickle").read_bytes()
    program, kernel, from_image = pickle.loads(stored)
    assert [p.size for p in from_image.parameters] == [4, 8]
    assert (program.arch, program.lowered_name("put<short>")) == ("compute_75", "_Z3putIsEvPT_")
    assert ".entry scale(" in program.ptx
    assert [(p.kind, p.element_type) for p in kernel.parameters] == [
        ("float", None),
        ("pointer", "float32"),
    ]


def test_a_damaged_pickle_is_refused(program):
    saved = bytearray(pickle.dumps(program))
    saved[len(saved) // 2] ^= 1
    with pytest.raises(cuhitch.Error, match="damaged"):
        pickle.loads(saved)


def test_a_kernel_from_a_file_is_pickled_after_the_file_is_gone(program, tmp_path):
    (tmp_path / "code").write_bytes(program.cubin)
    kernel = Module.load_file(tmp_path / "code").kernel("scale")
    (tmp_path / "code").unlink()
    assert pickle.loads(pickle.dumps(kernel)).parameters == kernel.parameters


def test_copies_of_a_modules_kernels_share_one_module_and_keep_what_was_set(program):
    module = Module(program.cubin)
    first, second = module.kernel("count"), module.kernel("scale", signature="float, float*, int")
    first.set_attribute("max_dynamic_shared_memory", 1234)
    for again in (copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))):
        count, scale, twin = again((first, second, module.kernel("count")))
        assert count.native == twin.native != first.native
        assert count.attribute("max_dynamic_shared_memory") == 1234
        assert scale.parameters == second.parameters
