"""The compiler of the Linux packages, which links against glibc 2.17."""

from __future__ import annotations

import platform
import re
import shutil
from pathlib import Path

from dev import install

_TARGET = "x86_64-conda-linux-gnu"
# The oldest GCC that builds the project, as the static library needs that release's C++ runtime.
_PACKAGES = ("gxx_impl_linux-64=12.4", "sysroot_linux-64=2.17")


def _toolchain() -> Path:
    if platform.machine() != "x86_64":
        raise install.MissingError("the Linux packages are for x86-64: make them on such a machine")
    return install.conda("gcc-glibc-2.17", *_PACKAGES)


def libraries() -> tuple[Path, Path]:
    """The folders of a real glibc 2.17, with its loader, and of a libstdc++ that runs on it."""
    folder = _toolchain()
    return folder / _TARGET / "sysroot/lib64", folder / "lib"


def machine_file() -> str:
    """The text of a native file for Meson."""
    folder = _toolchain()
    # conda's GCC would give all that it links a search path into its own folder.
    [specs] = folder.glob(f"lib/gcc/{_TARGET}/*.*/specs")
    text, count = re.subn(r"%\{!static:-rpath [^}]*\}", "", specs.read_text())
    if count:
        specs.unlink()
        specs.write_text(text)
    launcher = ["ccache"] if shutil.which("ccache") else []
    # With the C++ library's checks, the library would exceed 2 MB.
    small = ["-U_GLIBCXX_ASSERTIONS"]
    link = ["-s", "-static-libgcc", "-Wl,--gc-sections,--hash-style=gnu,-z,relro,-z,now"]
    tool = f"{folder}/bin/{_TARGET}-"
    binaries = {"c": [*launcher, f"{tool}gcc"], "cpp": [*launcher, f"{tool}g++"], "ar": f"{tool}ar"}
    options = {
        # Debian's Python.h includes a file that lies outside Python's own folder.
        "c_args": ["-idirafter", "/usr/include"],
        # Started by hand, the loader of 2.17 spoils a program's copy relocations: -fPIC has none.
        "cpp_args": [*small, "-fPIC", f"-ffile-prefix-map={folder}=gcc"],
        "c_link_args": link,
        "cpp_link_args": [*link, "-static-libstdc++"],
    }
    return "".join(
        f"[{title}]\n" + "".join(f"{name} = {value!r}\n" for name, value in section.items())
        for title, section in (("binaries", binaries), ("built-in options", options))
    )
