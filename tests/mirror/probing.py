"""Asks a compiler for every size, offset, value and type that some headers declare."""

import re

from dev.process import run
from generator.model import is_nested


def includes(names):
    return "".join(f"#include <{name}>\n" for name in names)


def members(api, record, prefix=""):
    for member in record.fields:
        if member.name:
            yield prefix + member.name
        if is_nested(member.type.base) and not member.type.dims:
            inner = f"{prefix}{member.name}." if member.name else prefix
            yield from members(api, api.records[member.type.base], inner)


def questions(api):
    """Pairs of "number" or "type", and C++ that gives one."""
    for name, record in api.records.items():
        spelled = name.partition(" .")[2] or name
        if record.header != "-" and not is_nested(spelled):
            yield from [("number", f"sizeof({spelled})"), ("number", f"alignof({spelled})")]
            for member in members(api, record):
                yield "number", f"offsetof({spelled}, {member})"
                yield "type", f"decltype((({spelled}*)0)->{member})"
    yield from (("type", name) for name, alias in api.typedefs.items() if alias.header != "-")
    yield from (("type", f"decltype(&{f.name})") for f in api.functions.values() if f.name)
    for name in api.numbers():
        yield from [("number", name), ("type", f"decltype({name})")]


def answers(command, headers, asked, tmp_path):
    """Read from assembly, where a type shows as a mangled name, so that nothing has to run."""
    lines = [includes(["stddef.h", *headers]), "template <class> extern char tag;"]
    for index, (kind, text) in enumerate(asked):
        value = f"(const char*)({text}) + 1" if kind == "number" else f"&tag<{text}>"
        lines.append(f"const char* answer_{index} = {value};")
    source = tmp_path / "probe.cpp"
    source.write_text("\n".join(lines))
    assembly = run(*command, "-std=c++17", "-w", "-S", "-o-", source)
    found = dict(
        re.findall(r"^answer_(\d+):\s+\.(?:quad|xword|zero|space)\s+(\S+)", assembly, re.M)
    )
    return {question: found[str(index)] for index, question in enumerate(asked)}
