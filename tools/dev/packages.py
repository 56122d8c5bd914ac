"""Makes the archives, wheels and gems of the files as they are now, and writes them to dist/.

The new packages appear only when all are whole, and replace the earlier ones of their kinds.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from dev import builds, cross, install, needs, old_glibc, sources
from dev.places import ROOT
from dev.process import CommandError, run, say

_CHECKSUMS = "SHA256SUMS"
# The group is what follows the version.
_PACKAGE = re.compile(r"cuhitch-\d[^-]*?((?:-.*)?\.(?:gem|tar\.gz|whl|zip))")
# Parts of that runtime are linked in, and their licences ask for this notice.
_MINGW_NOTICE = Path("/usr/share/doc/mingw-w64-common/copyright")


def version() -> str:
    return (ROOT / "VERSION").read_text().strip()


def _python_tools() -> Path:
    programs = install.pip("meson", "ninja", "meson-python", "build", "wheel", "auditwheel")
    install.put_on_path(programs)
    return programs


def _meson_python(source: Path, output: Path, *options: str) -> None:
    command = ["-m", "build", "--no-isolation", "--skip-dependency-check", f"--outdir={output}"]
    run(_python_tools() / "python", *command, *options, source)


def _build(name: str, *options: str, machine_files: list[Path]) -> Path:
    """One build serves a platform's archive, wheel and gem."""
    _python_tools()
    # The prefix becomes the archive, so Python's files lie outside it.
    layout = ["--prefix=/prefix", "--libdir=lib", "-Dpython.platlibdir=/python"]
    python = ["-Dpython=true", "-Dpython_extension=enabled", "-Dpython.bytecompile=-1"]
    texts = [file.read_text() for file in machine_files]
    folder = builds.configure(name, "-Dwerror=true", *layout, *python, *options, depends_on=texts)
    builds.build(folder, "all", "ruby")
    return folder


def _cross_build(platform: cross.Platform, *options: str) -> Path:
    files = platform.machine_files()
    target = [*(f"--cross-file={file}" for file in files), f"-Dpython_target={platform.python()}"]
    return _build(f"package-{platform.name}", *target, *options, machine_files=files)


def _archive(build: Path, platform: str, kind: str, output: Path, *notices: Path) -> None:
    name = f"cuhitch-{version()}-{platform}"
    with tempfile.TemporaryDirectory() as stage:
        run("meson", "install", "-C", build, "--no-rebuild", "--destdir", stage)
        for notice in notices:
            shutil.copy(notice, Path(stage, "prefix/share/doc/cuhitch"))
        Path(stage, "prefix").rename(Path(stage, name))
        shutil.make_archive(str(output / name), kind, stage, name, owner="root", group="root")


def _wheel(build: Path, tag: str, output: Path, *notices: Path) -> Path:
    wheel = _python_tools() / "wheel"
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        _meson_python(ROOT, stage, "--wheel", f"-Cbuild-dir={build}")
        [made] = stage.iterdir()
        run(wheel, "unpack", f"--dest={stage}", made)
        [metadata] = stage.glob("*/*.dist-info")
        for notice in notices:
            shutil.copy(notice, metadata)
        run(wheel, "pack", f"--dest-dir={stage}", metadata.parent)
        # meson-python tags it for the Python and the system that it runs on.
        python, abi, platform = tag.split("-")
        tags = [f"--python-tag={python}", f"--abi-tag={abi}", f"--platform-tag={platform}"]
        run(wheel, "tags", "--remove", *tags, made)
        [tagged] = stage.glob("*.whl")
        return Path(shutil.move(tagged, output))


def _gem(source: Path, output: Path, *binary: str | Path) -> None:
    run(install.program("ruby", "ruby"), source / "tools/package_gem.rb", output, *binary)


def audit(wheel: Path, cpu: str) -> None:
    """Raises unless auditwheel finds that glibc 2.17 is all that the wheel needs."""
    output = run(_python_tools() / "auditwheel", "show", "--json", wheel)
    tag = json.loads(output[output.index("{") :])["overall_tag"]
    glibc = re.fullmatch(rf"manylinux_2_(\d+)_{cpu}", tag)
    if not glibc or int(glibc[1]) > 17:
        fault = f"It is {tag}, not manylinux_2_17_{cpu}."
        raise CommandError(f"auditwheel show {wheel.name}", fault)


def _pack_linux(build: Path, cpu: str, output: Path) -> None:
    audit(_wheel(build, f"cp311-abi3-manylinux2014_{cpu}.manylinux_2_17_{cpu}", output), cpu)
    _archive(build, f"linux-{cpu}", "gztar", output)
    _gem(ROOT, output, f"{cpu}-linux", build)


def _linux(output: Path) -> None:
    needs.python_headers()
    file = old_glibc.machine_file("x86_64")
    build = _build("package-linux", f"--native-file={file}", machine_files=[file])
    _pack_linux(build, "x86_64", output)


def _aarch64(output: Path) -> None:
    _pack_linux(_cross_build(cross.AARCH64), "aarch64", output)


def _windows(output: Path) -> None:
    build = _cross_build(cross.WINDOWS, "-Dc_link_args=-s", "-Dcpp_link_args=-s")
    notice = Path(shutil.copy(_MINGW_NOTICE, build / "LICENSE.mingw-w64"))
    _wheel(build, "cp311-abi3-win_amd64", output, notice)
    _archive(build, "windows-x86_64", "zip", output, notice)
    _gem(ROOT, output, "x64-mingw-ucrt", build, notice)


def _source(output: Path) -> None:
    with tempfile.TemporaryDirectory() as stage:
        # Meson packs the last commit, which need not be what the other packages were built from.
        source = sources.snapshot(Path(stage, "cuhitch"))
        _gem(source, output)
        _meson_python(source, output, "--sdist")


KINDS: dict[str, Callable[[Path], None]] = {
    "linux": _linux,
    "aarch64": _aarch64,
    "windows": _windows,
    "source": _source,
}


def _packages_in(folder: Path) -> dict[Path, str]:
    """Each package, and the ending that it shares with its other versions."""
    matches = {path: _PACKAGE.fullmatch(path.name) for path in sorted(folder.iterdir())}
    return {path: match[1] for path, match in matches.items() if match}


def _publish(stage: Path, folder: Path) -> list[Path]:
    """The checksums go first, and come last."""
    checksums, new = folder / _CHECKSUMS, _packages_in(stage)
    checksums.unlink(missing_ok=True)
    made = [path.replace(folder / path.name) for path in sorted(stage.iterdir())]
    lines = []
    for path, ending in _packages_in(folder).items():
        if path not in made and ending in new.values():
            path.unlink()
        else:
            lines.append(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n")
    checksums.write_text("".join(lines))
    return [*made, checksums]


def write(folder: Path, kinds: Iterable[str] = KINDS) -> list[Path]:
    """Replaces the folder's packages of these kinds. A failed build changes nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    stage = folder / ".unfinished"
    with install.exclusive("package"):
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            for kind in kinds:
                say(f"Packaging: {kind}")
                KINDS[kind](stage)
            return _publish(stage, folder)
        finally:
            shutil.rmtree(stage)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/package", description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"{', '.join(KINDS)}; or all")
    kinds = parser.parse_args().kinds
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        parser.error(f"there is no kind {unknown[0]}; choose from {', '.join(KINDS)}")
    try:
        print(*write(ROOT / "dist", dict.fromkeys(kinds or KINDS)), sep="\n")
    except (install.MissingError, CommandError, OSError) as error:
        say(f"tools/package: {error}")
        return 1
    return 0
