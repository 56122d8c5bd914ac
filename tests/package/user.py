"""Somebody with an empty folder, who sees nothing of the checkout but the programs to run."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from dev.places import CUDA_RELEASES, ROOT

HERE = Path(__file__).parent
VERSION = (ROOT / "VERSION").read_text().strip()
WHEEL = "manylinux*x86_64.whl"
# Some systems put Ruby's version in the names of these programs.
GEM = ["ruby", "-rrubygems/gem_runner", "-e", "Gem::GemRunner.new.run(ARGV)", "--"]
RAKE = ["ruby", "-rrake", "-e", "Rake.application.run", "--"]
BUNDLE = ["ruby", "-e", "load Gem.bin_path('bundler', 'bundle')", "--"]
COMPILED = f"{VERSION} _Z5scaleIfEvT_PS0_ True"
# With these, ccache gives a user's build the objects of the tests' own, which have no -O.
UNOPTIMIZED = {"CXXFLAGS": "-O0", "CCACHE_IGNOREOPTIONS": "-Werror -O*"}
LAUNCHED = "2.5 5.0 7.5 10.0"
FETCHED = ["No GPU", "cudaSuccess: runtime 12090"]
ARRIVED = "2.5 True 4.0"


class User:
    def __init__(self, folder, **variables):
        hidden = ("CUHITCH_", "PYTHON", "RUBY", "BUNDLE_", "VIRTUAL_ENV", "PKG_CONFIG")
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(hidden)}
        self.env |= {"CUHITCH_CACHE_MAX_MB": "0", "GEM_HOME": str(folder / "gems"), **variables}

    def run(self, *command, **variables):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
        return done.stdout

    def c_program(self, prefix, source, compiler="cc"):
        found = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
        flags = shlex.split(self.run("pkg-config", "--cflags", "--libs", "cuhitch", **found))
        rpath = f"-Wl,-rpath,{prefix}/lib"
        self.run(compiler, ROOT / "docs/examples" / source, "-o", "program", *flags, rpath)
        return self.folder / "program"

    def follow(self, example, script, **variables):
        """Runs a script of a guide in a copy of its example, and gives that folder."""
        folder = shutil.copytree(ROOT / "docs/examples" / example, self.folder / example)
        gem = f'gem() {{ {shlex.join(GEM)} "$@"; }}'
        rake = f'rake() {{ {shlex.join(RAKE)} "$@"; }}'
        self.run("sh", "-c", f"{gem}; {rake}; cd {example} && . ./{script}", **variables)
        return folder

    def fetch_with_cmake(self, *options):
        """Builds docs/examples/fetched, and gives what its two programs say."""
        # One folder below the sources, as in a build by pip, Meson finds ccache's objects.
        (self.folder / "_deps/cuhitch-build").mkdir(parents=True)
        (self.folder / "_deps/cuhitch-build/meson").symlink_to("../cuhitch-src/build")
        options += ("-DCMAKE_C_COMPILER_LAUNCHER=ccache", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
        self.run("cmake", "-GNinja", "-S", ROOT / "docs/examples/fetched", "-B.", *options)
        self.run("cmake", "--build", ".")
        assert f"=> {self.folder}/_deps/" in self.run("ldd", "count")
        runtime = str(CUDA_RELEASES / "12.9/lib/libcudart.so.12")
        version = self.run("./version_static", CUHITCH_RUNTIME=runtime)
        return [self.run("./count").partition(":")[0], version.strip()]

    def pip_install(self, *arguments):
        self.run(sys.executable, "-m", "venv", "--without-pip", "venv")
        pip = [sys.executable, "-m", "pip", "--python=venv/bin/python"]
        self.run(*pip, "install", "--no-cache-dir", *arguments)

    def gem_install(self, file):
        self.run(*GEM, "install", "--local", "--no-document", file)

    def python(self, *arguments):
        """What scale.py prints, once it is seen to have used the installed package."""
        lines = self._of_installed(self.run("venv/bin/python", HERE / "scale.py", *arguments))
        assert lines.pop(0) == "with the extension"
        return lines

    def ruby(self, *arguments):
        return self._of_installed(self.run("ruby", HERE / "scale.rb", *arguments))

    def _of_installed(self, output):
        library, *lines = output.splitlines()
        assert Path(library).resolve().is_relative_to(self.folder.resolve())
        return lines
