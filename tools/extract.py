#!/usr/bin/env python3
"""Rewrites the description in src/api from the releases that tools/fetch_cuda.py has unpacked."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from extractor.headers import extract
from extractor.ranges import merge
from fetch_cuda import host_platform, read_pins, releases_folder
from generator.libraries import mirrored_rows, read_rows
from generator.model import GeneratorError, Version

API = Path(__file__).parent.parent / "src/api"


def describe(library: str, headers: tuple[str, ...], releases: Path) -> str:
    pins = [pin for pin in read_pins() if pin.platform == host_platform()]
    wheel = "nvrtc" if library == "nvrtc" else "runtime"
    names = {pin.release for pin in pins if wheel in pin.requirement}
    if missing := sorted(name for name in names if not (releases / name).is_dir()):
        raise GeneratorError(f"{releases} lacks {', '.join(missing)}; run tools/fetch_cuda.py")
    return merge({Version.parse(n): extract(releases / n / "include", headers) for n in names})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=Path, default=releases_folder(host_platform()))
    parser.add_argument("--output", type=Path, default=API)
    options = parser.parse_args()
    try:
        rows = mirrored_rows(read_rows(API))
        texts = {name: describe(name, row.headers, options.releases) for name, row in rows.items()}
    except GeneratorError as error:
        print(f"extract.py: {error}", file=sys.stderr)
        return 1
    for library, text in texts.items():
        (options.output / f"{library}.tsv").write_text(text, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
