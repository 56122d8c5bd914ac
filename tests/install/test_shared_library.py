import re

import pytest

from dev.process import run

C_RUNTIME = re.compile(r"lib(c|m|dl|pthread|rt)\.so\.\d|ld-linux.*")


@pytest.fixture
def library(libdir):
    return libdir / "libcuhitch.so.1"


def exports(library):
    """The kind of each exported symbol, without the version nodes, which the linker adds."""
    rows = [line.split() for line in run("nm", "--dynamic", "--defined-only", library).splitlines()]
    return {name.partition("@")[0]: kind for _, kind, name in rows if kind != "A"}


def test_needs_only_the_c_runtime(library):
    dynamic = run("readelf", "--dynamic", library)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert "libc.so.6" in needed
    assert [name for name in needed if not C_RUNTIME.fullmatch(name)] == []
    assert not re.search("RPATH|RUNPATH", dynamic)


def test_exports_only_functions_with_our_prefix(library):
    found = exports(library)
    assert "cuhitch_status_name" in found
    assert found.pop("cuhitch_loader_lock") == "i"
    assert [n for n, kind in found.items() if kind != "T" or not n.startswith("cuhitch_")] == []


def test_exports_every_function_that_the_headers_declare(library, prefix):
    text = "".join(header.read_text() for header in (prefix / "include/cuhitch").glob("*.h"))
    declared = set(re.findall(r"^CUHITCH_API[^(;]*\b(cuhitch_\w+)\(", text, re.MULTILINE))
    assert "cuhitch_status_name" in declared
    assert declared - exports(library).keys() == set()


def test_our_code_has_no_static_constructors_or_destructors(libdir):
    # The archive holds the same objects as the shared library, but not the C++ runtime, whose own
    # constructor reserves memory for exceptions.
    archive = libdir / "libcuhitch.a"
    members = run("readelf", "--wide", "--sections", "--syms", archive).split("\nFile: ")[1:]
    signs = re.compile(r"\.(?:init_array|fini_array|ctors|dtors)\b|__cxa_(?:thread_)?atexit")
    assert members
    assert [member.partition("\n")[0] for member in members if signs.search(member)] == []
