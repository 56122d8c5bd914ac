"""The compilers of the Linux packages, which link against glibc 2.17."""

from __future__ import annotations

import platform
import re
import shutil
from pathlib import Path

from dev import install
from dev.places import BUILDS

# For each processor, its folder in the cache and its packages. The GCC is the oldest at hand that
# builds the project, as the static library needs that release's C++ runtime.
_TOOLCHAINS = {
    "x86_64": ("gcc-glibc-2.17", "gxx_impl_linux-64=12.4", "sysroot_linux-64=2.17"),
    "aarch64": (
        "gcc-glibc-2.17-aarch64",
        "gxx_impl_linux-aarch64=14.3",
        "sysroot_linux-aarch64=2.17",
    ),
}


def _toolchain(cpu: str) -> Path:
    if platform.machine() != "x86_64":
        raise install.MissingError("the compilers of the Linux packages run only on x86-64")
    return install.conda(*_TOOLCHAINS[cpu])


def sysroot(cpu: str) -> Path:
    """The top of a real glibc 2.17, which has its loader and its libraries in lib64."""
    return _toolchain(cpu) / f"{cpu}-conda-linux-gnu/sysroot"


def libraries() -> tuple[Path, Path]:
    """For x86-64, the folders of glibc 2.17 and of a libstdc++ that runs on it."""
    return sysroot("x86_64") / "lib64", _toolchain("x86_64") / "lib"


def _machine_text(cpu: str) -> str:
    folder, target = _toolchain(cpu), f"{cpu}-conda-linux-gnu"
    # conda's GCC would give all that it links a search path into its own folder.
    for specs in folder.glob(f"lib/gcc/{target}/*.*/specs"):
        text, count = re.subn(r"%\{!static:-rpath [^}]*\}", "", specs.read_text())
        if count:
            specs.unlink()
            specs.write_text(text)
    launcher = ["ccache"] if shutil.which("ccache") else []
    # The C++ library's checks would make the library larger.
    small = ["-U_GLIBCXX_ASSERTIONS"]
    link = ["-s", "-static-libgcc", "-Wl,--gc-sections,--hash-style=gnu,-z,relro,-z,now"]
    tool = f"{folder}/bin/{target}-"
    is_native = cpu == platform.machine()
    sections: dict[str, dict[str, object]] = {
        "binaries": {
            "c": [*launcher, f"{tool}gcc"],
            "cpp": [*launcher, f"{tool}g++"],
            "ar": f"{tool}ar",
        },
        "built-in options": {
            # Debian's Python.h includes a file that lies outside Python's own folder.
            "c_args": ["-idirafter", "/usr/include"] if is_native else [],
            # Started by hand, 2.17's loader spoils a program's copy relocations: -fPIC has none.
            "cpp_args": [*small, "-fPIC", f"-ffile-prefix-map={folder}=gcc"],
            "c_link_args": link,
            "cpp_link_args": [*link, "-static-libstdc++"],
        },
    }
    return "".join(
        f"[{title}]\n" + "".join(f"{name} = {value!r}\n" for name, value in section.items())
        for title, section in sections.items()
    )


def machine_file(cpu: str) -> Path:
    """Names the compiler to Meson: a native file, or an addition to the processor's cross file."""
    text = _machine_text(cpu)
    file = BUILDS / f"glibc-2.17-{cpu}.ini"
    # Meson sets a folder up again whenever this file is written.
    if not (file.exists() and file.read_text() == text):
        BUILDS.mkdir(exist_ok=True)
        file.write_text(text)
    return file
