#!/usr/bin/env python3
"""Rewrites the description in src/api from NVIDIA's headers.

Those of the driver, the runtime and NVRTC are in the releases that tools/fetch_cuda.py unpacks.
Another library's are read out of the wheels that its row names, and kept beside the releases.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from extractor.entry_points import describe_entry_points
from extractor.headers import extract
from extractor.library_headers import extract_library
from extractor.ranges import merge
from extractor.wheels import fetch_headers
from fetch_cuda import host_platform, read_pins, releases_folder
from generator.libraries import Mirrored, mirrored_rows, read_rows
from generator.model import GeneratorError, Version
from generator.overlay import read_overlay

API = Path(__file__).parent.parent / "src/api"


def describe(library: str, headers: tuple[str, ...], releases: Path) -> str:
    pins = [pin for pin in read_pins() if pin.platform == host_platform()]
    wheel = "nvrtc" if library == "nvrtc" else "runtime"
    names = {pin.release for pin in pins if wheel in pin.requirement}
    if missing := sorted(name for name in names if not (releases / name).is_dir()):
        raise GeneratorError(f"{releases} lacks {', '.join(missing)}; run tools/fetch_cuda.py")
    return merge({Version.parse(n): extract(releases / n / "include", headers) for n in names})


def wheel_headers(row: Mirrored, releases: Path) -> dict[Version, Path]:
    folder = releases.with_name("cuda-headers")
    return {
        Version(*map(int, version.split(".")[:2])): fetch_headers(package, version, folder)
        for package, version in row.described
    }


def describe_wheels(row: Mirrored, releases: Path) -> str:
    # Every release is read on top of one CUDA, so that only its own changes show.
    cuda = releases / str(read_overlay(API / "overlay.txt").shapes["runtime"]) / "include"
    if not cuda.is_dir():
        raise GeneratorError(f"there is no {cuda}; run tools/fetch_cuda.py")
    folders = wheel_headers(row, releases)
    return merge({v: extract_library(include, cuda, row) for v, include in folders.items()})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help="default all")
    parser.add_argument("--releases", type=Path, default=releases_folder(host_platform()))
    parser.add_argument("--output", type=Path, default=API)
    options = parser.parse_args()
    try:
        rows = mirrored_rows(read_rows(API))
        if unknown := [name for name in options.libraries if name not in rows]:
            parser.error(f"the mirror has {', '.join(rows)}, and not {', '.join(unknown)}")
        texts = {
            name: describe_wheels(row, options.releases)
            if row.described
            else describe(name, row.headers, options.releases)
            for name, row in rows.items()
            if name in (options.libraries or rows)
        }
        if "driver" in texts:
            texts["entry_points"] = describe_entry_points(texts["driver"], options.releases)
    except GeneratorError as error:
        print(f"extract.py: {error}", file=sys.stderr)
        return 1
    for library, text in texts.items():
        (options.output / f"{library}.tsv").write_text(text, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
