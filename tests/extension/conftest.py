"""A copy of the source tree, which a test extends as a maintainer would, and then builds."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from dev.places import ROOT

_FOLDERS = ("include", "src", "tools")
_FILES = ("LICENSE", "VERSION", "meson.build", "meson_options.txt")


@dataclass(frozen=True)
class Tree:
    root: Path

    @property
    def build_folder(self):
        # As deep as the checkout's own, so that ccache has the objects that stay the same.
        return self.root / "build/native"

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def append(self, path, text):
        self.write(path, self.read(path) + text)

    def replace(self, path, old, new):
        text = self.read(path)
        assert text.count(old) == 1, f"{path} has {old!r} {text.count(old)} times"
        self.write(path, text.replace(old, new))

    def run(self, *command, env=None):
        """The output of a command that has to succeed. It sees only the CUHITCH_ names in `env`."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("CUHITCH_")}
        done = subprocess.run(
            command,
            cwd=self.root,
            env=inherited
            | {"CCACHE_BASEDIR": str(self.root)}
            | {name: str(value) for name, value in (env or {}).items()},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def tool(self, name, *arguments):
        return self.run(sys.executable, self.root / "tools" / name, *arguments)

    def build(self, *targets):
        """Builds the shared library and any other ninja targets, unoptimized; gives its path."""
        library = "src/libcuhitch.so.1"
        if not self.build_folder.exists():
            self.run("meson", "setup", self.build_folder, "-Dbuildtype=plain", "-Dwerror=true")
        self.run("ninja", "-C", self.build_folder, f"-j{os.cpu_count()}", library, *targets)
        return self.build_folder / library

    def compile(self, output, source, *options):
        """Compiles C into `output`, a path in the tree."""
        (self.root / output).parent.mkdir(parents=True, exist_ok=True)
        self.run("cc", "-std=c99", "-Wall", "-Werror", "-o", output, source, *options)
        return self.root / output


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree")
    for name in _FOLDERS:
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _FILES:
        shutil.copy(ROOT / name, root)
    return Tree(root)
