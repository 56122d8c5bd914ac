"""The names by which a framework's graph refers to kernels."""

import weakref

import pytest

import cuhitch
from cuhitch import Module, Program
from cuhitch._identity import kernel_named, loaded, name_of


@pytest.fixture
def source(request):
    """No other test has this code."""
    return f"""
        extern "C" __global__ void {request.node.name}() {{}}
        template <class T> __global__ void put(T* x) {{ *x = 1; }}"""


def put(source, name="put<float>"):
    return cuhitch.compile(source, names=["put<float>", "put<int>"]).kernel(name)


def test_a_name_follows_the_code_and_the_instance(source):
    kernels = put(source), put(source, "put<int>"), put(source.replace("= 1", "= 2"))
    names = [name_of(kernel) for kernel in kernels]
    assert [name[:-17] for name in names] == ["put_float", "put_int", "put_float"]
    assert len(set(names)) == 3
    assert [kernel_named(name) for name in names] == list(kernels)


def test_copies_of_one_code_are_numbered_in_the_order_of_loading(source):
    first, second = put(source), put(source, "put< float >")
    assert name_of(second) == f"{name_of(first)}_2"
    assert name_of(first._source.kernel("put<float>")) == name_of(first)
    assert kernel_named(name_of(second)) is second
    assert kernel_named(f"{name_of(first)}_3") is None


def test_another_process_finds_the_kernel_in_the_saved_program(source, python, tmp_path):
    kernels = put(source), put(source)
    kernels[0]._source.save(tmp_path / "put.fatbin")
    code = """
        import sys
        from cuhitch import Program, _identity
        print(_identity.kernel_named(sys.argv[1]))
        kernel = Program.load("put.fatbin").kernel("put<float>")
        print(_identity.kernel_named(sys.argv[1]) is kernel)
    """
    for kernel in kernels:
        assert python(code, name_of(kernel)).split() == ["None", "True"]


def test_a_module_and_a_program_of_one_file_have_one_code(source, tmp_path):
    put(source)._source.save(path := tmp_path / "put.fatbin")
    kernels = [load(path).kernel("put<int>") for load in (Program.load, Module.load_file)]
    assert name_of(kernels[1]) == f"{name_of(kernels[0])}_2"


def test_only_a_kernel_that_was_named_is_kept(source):
    named, other = put(source), put(source, "put<int>")
    name_of(named)
    token, references = other._token, [weakref.ref(named), weakref.ref(other)]
    del named, other
    assert [reference() is None for reference in references] == [False, True]
    assert token not in loaded


def test_a_closed_kernel_has_no_name_and_gives_way_to_a_new_one(source):
    closed = put(source)
    name = name_of(closed)
    closed.close()
    with pytest.raises(cuhitch.ClosedError):
        name_of(closed)
    assert name_of(put(source)) == f"{name}_2"
