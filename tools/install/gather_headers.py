"""Makes the include folder of a wheel or a gem, laid out as in an installed prefix.

usage: gather_headers.py FOLDER DEPFILE GENERATED_HEADER...
"""

import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def main(folder: Path, depfile: Path, *generated: Path) -> None:
    copies = {header: Path("cuhitch-cuda", header.name) for header in generated}
    for source, name in (("include/cuhitch", "cuhitch"), ("src/mirror/include", "cuhitch-cuda")):
        for header in (ROOT / source).rglob("*"):
            if header.is_file() and header.name != "meson.build":
                copies[header] = name / header.relative_to(ROOT / source)
    shutil.rmtree(folder, ignore_errors=True)
    for header, place in copies.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(header, folder / place)
    target, *needed = (path.as_posix().replace(" ", "\\ ") for path in (folder, *copies))
    depfile.write_text(f"{target}: {' '.join(needed)}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
