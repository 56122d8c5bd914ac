import pytest

from dev.folder_order import violations


@pytest.mark.parametrize(
    "header", ["platform/files.hpp", "loader/table.hpp", "table.hpp", "cuhitch/device.h"]
)
def test_accepts_earlier_folders_its_own_and_the_public_headers(header):
    assert violations("src/loader/open.cpp", f'#include "{header}"\n') == []


@pytest.mark.parametrize(
    "line",
    [
        '#include "stream/stream.hpp"',
        "#include <stream/stream.hpp>",
        '#  include "../stream/stream.hpp"',
        '#include "src/stream/stream.hpp"',
        '#include "status/../stream/stream.hpp"',
    ],
)
def test_refuses_a_later_folder_however_it_is_spelt(line):
    [found] = violations("src/loader/open.cpp", f"// First line.\n{line}\n")
    assert found.startswith("src/loader/open.cpp:2:")
    assert "src/stream comes after src/loader" in found


def test_a_subfolder_has_the_place_of_its_parent():
    assert violations("src/dispatch/adapters/graph.cpp", '#include "../../kernel/graph.hpp"')


@pytest.mark.parametrize("path", ["src/bindings/ruby/a.c", "src/command/a.cpp"])
def test_the_bindings_and_the_command_may_use_only_the_public_headers(path):
    assert violations(path, "#include <cuhitch/cuhitch.h>") == []
    assert "only the public headers" in violations(path, '#include "status/result.hpp"')[0]


def test_a_new_folder_must_be_given_a_place():
    assert "src/extras has no place" in violations("src/extras/a.cpp", "")[0]


def test_tests_may_include_anything():
    assert violations("tests/loader/a.cpp", '#include "doctor/report.hpp"') == []
