"""api.json and cuhitch.cdef, as the author of a binding uses them."""

import json
import re
from pathlib import Path

import pytest

from dev.process import run

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def api(prefix):
    return json.loads((prefix / "share/cuhitch/api.json").read_text())


def test_it_has_every_function_with_its_comment_and_whether_it_blocks(api, prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/cuhitch").glob("*.h"))
    functions = {function["name"]: function for function in api["functions"]}
    assert functions.keys() == set(re.findall(r"^CUHITCH_API [^(]*?(\w+)\(", headers, re.M))
    for function in functions.values():
        assert re.search(r"([Bb]locks?|is full)\.$", function["comment"]), function["name"]
    blocks = [functions[f"cuhitch_{name}"]["blocks"] for name in ("event_query", "kernel_launch")]
    assert blocks == ["never", "queue"]


@pytest.mark.parametrize(
    ("name", "directions"),
    [
        ("buffer_read", "in in out in"),
        ("buffer_write", "in in in in"),
        ("buffer_wrap", "in in out"),
        ("buffer_get_info", "in inout"),
        ("stream_get_native", "in out"),
        ("kernel_launch_unchecked", "in in in"),
        ("program_get_ptx", "in out in out"),
    ],
)
def test_a_parameter_has_its_direction(api, name, directions):
    [function] = [each for each in api["functions"] if each["name"] == f"cuhitch_{name}"]
    assert [parameter["direction"] for parameter in function["parameters"]] == directions.split()


def test_its_layouts_and_constants_are_those_of_the_headers_and_of_the_cdef(api, prefix, tmp_path):
    facts = [f"sizeof({record['name']}) == {record['size']}" for record in api["structs"]]
    for record in api["structs"]:
        facts += [
            f"offsetof({record['name']}, {f['name']}) == {f['offset']}" for f in record["fields"]
        ]
    for group in api["groups"]:
        facts += [f"{each['name']} == {each['value']}" for each in group["constants"]]
        assert all(each["name"].startswith(group["prefix"]) for each in group["constants"])
    assert len(facts) > 200
    for declarations in ("include/cuhitch/cuhitch.h", "share/cuhitch/cuhitch.cdef"):
        lines = [
            "#include <stddef.h>",
            "#include <stdint.h>",
            f'#include "{prefix / declarations}"',
        ]
        lines += [f'_Static_assert({fact}, "{fact}");' for fact in facts]
        (tmp_path / "facts.c").write_text("\n".join(lines))
        run("cc", "-fsyntax-only", "-Werror", f"-I{prefix}/include", tmp_path / "facts.c")


def test_cffi_takes_the_cdef_as_it_is(prefix, libdir):
    import cffi

    ffi = cffi.FFI()
    ffi.cdef((prefix / "share/cuhitch/cuhitch.cdef").read_text())
    library = ffi.dlopen(str(libdir / "libcuhitch.so.1"))
    status = library.cuhitch_device_count(ffi.new("int32_t*"))
    assert status == library.CUHITCH_ERROR_LIBRARY_NOT_FOUND


def test_luajit_launches_a_kernel_from_the_cdef_alone(prefix, libdir, build, releases, monkeypatch):
    monkeypatch.setenv("CUHITCH_DRIVER", str(build / "tests/fakes/libfake_driver.so"))
    monkeypatch.setenv("CUHITCH_NVRTC", str(releases / "13.0/lib/libnvrtc.so.13"))
    files = prefix / "share/cuhitch/cuhitch.cdef", libdir / "libcuhitch.so.1"
    # The fake checks a launch, but runs no kernel.
    assert run("luajit", ROOT / "docs/examples/bare_luajit.lua", *files).split() == list("1234")
