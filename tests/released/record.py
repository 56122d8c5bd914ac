"""Records what a release promises, in a folder named after its version.

After `tools/test released` in the release's checkout:
    PYTHONPATH=tools python3 tests/released/record.py . build/native
"""

import argparse
import re
import tempfile
import textwrap
from pathlib import Path

from promises import HASH_LENGTH, HERE, Product, short_hash

# NVIDIA's runtime does not start on the fake driver, and cuBLAS is not among the tests' releases.
# native.c is a part of a gem.
NOT_KEPT = ("fallback.c", "dot.c", "blas_version.c", "native.c")


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def code_of(path):
    text = re.sub(r"/\*.*?\*/|^ *//[^\n]*", "", path.read_text(encoding="utf-8"), flags=re.S | re.M)
    return filter(None, map(str.rstrip, text.splitlines()))


def record(product, folder):
    hashes = "".join(map(short_hash, product.lock()))
    write(folder / "lock.txt", textwrap.wrap(hashes, 20 * HASH_LENGTH))
    for read in (product.python, product.ruby, product.doctor):
        write(folder / f"{read.__name__}.txt", sorted(read()))
    for header in product.source.glob("include/**/*.h*"):
        write(folder / header.relative_to(product.source), code_of(header))
    for example in product.source.glob("docs/examples/**/*.c*"):
        if example.suffix == ".cu" or example.name in NOT_KEPT:
            continue
        kept = folder / "examples" / example.name
        write(kept, code_of(example))
        with tempfile.TemporaryDirectory() as scratch:
            output = product.example(kept, folder / "include", Path(scratch, "example"))
        write(kept.with_name(f"{kept.name}.txt"), output.splitlines())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("build", type=Path)
    options = parser.parse_args()
    folder = HERE / (options.source / "VERSION").read_text().strip()
    if folder.exists():
        parser.error(f"{folder} exists, and a release is recorded once")
    record(Product(options.source.resolve(), options.build.resolve()), folder)
