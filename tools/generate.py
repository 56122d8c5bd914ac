#!/usr/bin/env python3
"""Writes generated files. The name of each output chooses its emitter."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from generator import tables
from generator.emitters import (
    adapters,
    earlier_sizes,
    error_names,
    export_lists,
    flat_description,
    library_tables,
    mirror_headers,
    python,
    reference_page,
    ruby,
    slots,
    toolkit,
    versions_page,
)
from generator.headers import generated_headers
from generator.libraries import read_rows
from generator.model import GeneratorError
from generator.plan import Plan, make_plan

TOOLS = Path(__file__).resolve().parent
EMITTERS: dict[str, Callable[[Plan], str]] = {
    "_flat_declarations.py": python.emit_flat,
    "_mirror_declarations.py": python.emit_mirror,
    "adapters.hpp": adapters.emit,
    "api.json": flat_description.emit_json,
    "cuda-versions.md": versions_page.emit,
    "cuhitch.cdef": flat_description.emit_cdef,
    "cuhitch.def": export_lists.emit_module_definition,
    "cuhitch.map": export_lists.emit_version_script,
    "earlier_sizes.inc": earlier_sizes.emit,
    "element_rows.inc": tables.emit_elements,
    "error_names.inc": error_names.emit,
    "flat.rb": ruby.emit_flat,
    "library_tables.hpp": library_tables.emit,
    "mirror.rb": ruby.emit_mirror,
    "reference.md": reference_page.emit,
    "slot_exports.cpp": slots.emit_exports,
    "slot_ids.hpp": slots.emit_ids,
    "slot_stubs.cpp": slots.emit_stubs,
    "slot_tables.cpp": slots.emit_tables,
    "toolkit_tables.inc": toolkit.emit,
    "status_classes.inc": tables.emit_status_classes,
}


def write_if_changed(path: Path, text: str) -> None:
    """An output that keeps its time causes no rebuild."""
    content = text.encode()
    if not path.is_file() or path.read_bytes() != content:
        path.write_bytes(content)


def make_rule(target: Path, root: Path) -> str:
    inputs = [*TOOLS.glob("generator/**/*.py"), *root.glob("include/cuhitch/*.h")]
    inputs += [*root.glob("src/mirror/include/*.h"), *root.glob("src/toolkit/program/*")]
    inputs += root.glob("include/cuhitch/**/*.hpp")
    inputs += [
        *root.glob("src/api/*.tsv"),
        *root.glob("src/api/*.ini"),
        root / "src/api/abi.lock",
        root / "src/api/overlay.txt",
    ]
    escaped = [path.as_posix().replace(" ", "\\ ") for path in [target, *inputs]]
    return f"{escaped[0]}: {' '.join(escaped[1:])}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join([*EMITTERS, "or a header of the mirror"])
    parser.add_argument("outputs", nargs="*", type=Path, help=names)
    parser.add_argument("--root", type=Path, default=TOOLS.parent, help="the source tree to read")
    parser.add_argument("--depfile", type=Path, help="where to list the inputs for a build system")
    parser.add_argument("--list-headers", action="store_true", help="name the mirror's, and end")
    options = parser.parse_args()
    try:
        headers = generated_headers(read_rows(options.root / "src/api"))
        if options.list_headers:
            print(*headers)
            return 0
        emitters = EMITTERS | {name: partial(mirror_headers.emit, name) for name in headers}
        if not options.outputs:
            parser.error("name an output")
        if unknown := [path.name for path in options.outputs if path.name not in emitters]:
            parser.error(f"nothing generates {', '.join(unknown)}")
        plan = make_plan(options.root)
        for path in options.outputs:
            write_if_changed(path, emitters[path.name](plan))
    except GeneratorError as error:
        print(f"generate.py: {error}", file=sys.stderr)
        return 1
    if options.depfile:
        write_if_changed(options.depfile, make_rule(options.outputs[0], options.root))
    return 0


if __name__ == "__main__":
    sys.exit(main())
