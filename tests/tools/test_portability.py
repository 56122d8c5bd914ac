"""What GCC and Clang take and MSVC does not. No test has MSVC, so these read the source."""

import re

import pytest

from dev import sources
from dev.places import ROOT

# Each with a line that has the fault.
FAULTS = {
    r"auto\* (const )?\w+ =\s+(std::(ranges::)?\w*(find|_bound|_element)|\w+\.(begin|end)\()": (
        "const auto* row = std::ranges::find(rows, name);"
    ),
    r"\b(__builtin_\w+|__attribute__|__int128|ssize_t)\b": "__builtin_bswap32(number)",
    r"\b(__asm__|asm)( volatile)?\(": 'asm("");',
}
NEVER_SEEN_BY_MSVC = re.compile(r'(?ms)^#if[^\n]*__GNUC__.*?^#endif|R"(\w*)\(.*?\)\1"|//[^\n]*')


@pytest.mark.parametrize("fault", FAULTS)
def test_the_library_and_the_command_have_none_of(fault):
    assert re.search(fault, FAULTS[fault])
    texts = {
        name: NEVER_SEEN_BY_MSVC.sub("", (ROOT / name).read_text())
        for name in sources.listed([ROOT / "src"])
        if name.endswith((".cpp", ".hpp")) and not re.search("posix|src/toolkit/", name)
    }
    assert "src/mirror/forward.hpp" in texts
    assert [name for name, text in texts.items() if re.search(fault, text)] == []
