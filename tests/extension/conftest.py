"""A copy of the source tree with all the changes of edits.py, so that one build serves."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import edits
import pytest

from dev.places import ROOT

_FOLDERS = ("include", "src", "tools")
_FILES = ("LICENSE", "VERSION", "meson.build", "meson_options.txt")


@dataclass(frozen=True)
class Tree:
    root: Path

    @property
    def build_folder(self):
        return self.root / "build/native"

    @property
    def library(self):
        return self.build_folder / "src/libcuhitch.so.1"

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

    def compile(self, output, source, *options):
        """Compiles C into `output`, a path in the tree."""
        (self.root / output).parent.mkdir(parents=True, exist_ok=True)
        self.run("cc", "-std=c99", "-Wall", "-Werror", "-o", output, source, *options)
        return self.root / output


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree")
    for name in _FOLDERS:
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _FILES:
        shutil.copy(ROOT / name, root)
    tree = Tree(root)
    edits.add_cuda_14(tree)
    edits.add_a_library(tree)
    edits.grow_structs(tree)
    options = ["-Dbuildtype=plain", "-Dwerror=true", "-Dpython=true", "-Dpython_extension=disabled"]
    # The initialisers in the library leave the new members out.
    options.append("-Dcpp_args=-Wno-missing-field-initializers")
    tree.run("meson", "setup", tree.build_folder, *options)
    tree.run("ninja", "-C", tree.build_folder, f"-j{os.cpu_count()}", "all", "ruby", "python")
    package = "src/bindings/python/cuhitch"
    shutil.copytree(root / package, tree.build_folder / package, dirs_exist_ok=True)
    return tree
