"""What a release promises, read from a checkout and its build, and how a later one breaks it.

A public name is a line: `Buffer.size`, `CompileError < Error` or `compile(source name:?)`. After a
parameter, `/` means by position only, `:` by keyword only, and `?` that it may be left out.
"""

import base64
import hashlib
import json
import os
import string
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from inspect import Parameter, Signature
from pathlib import Path

from dev import builds
from dev.places import CUDA_RELEASES

HERE = Path(__file__).resolve().parent
HASH_LENGTH = 5
_NAME_LETTERS = string.ascii_letters + string.digits + "_"
_KINDS = {
    "/": Parameter.POSITIONAL_ONLY,
    ":": Parameter.KEYWORD_ONLY,
    "*": Parameter.VAR_POSITIONAL,
    "**": Parameter.VAR_KEYWORD,
}
_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number"}


@dataclass(frozen=True)
class Product:
    source: Path
    build: Path

    def run(self, *command, **variables):
        """The output of a command that sees the fake driver, and CUDA 13.0's other libraries."""
        with tempfile.TemporaryDirectory() as cache:
            env = {
                "PATH": os.environ["PATH"],
                "CUHITCH_DRIVER": self.build / "tests/fakes/libfake_driver.so",
                "CUHITCH_RUNTIME": CUDA_RELEASES / "13.0/lib/libcudart.so.13",
                "CUHITCH_NVRTC": CUDA_RELEASES / "13.0/lib/libnvrtc.so.13",
                "CUHITCH_CACHE_DIR": cache,
            }
            return subprocess.run(
                command, env=env | variables, capture_output=True, text=True, check=False
            )

    def _lines(self, *command, **variables):
        done = self.run(*command, **variables)
        assert done.returncode == 0, done.stderr
        return set(done.stdout.splitlines())

    def lock(self):
        return (self.source / "src/api/abi.lock").read_text(encoding="utf-8").splitlines()[1:]

    def python(self):
        package = self.build / "src/bindings/python"
        return self._lines(sys.executable, HERE / "python_names.py", PYTHONPATH=package)

    def ruby(self):
        folders = [f"-I{root}/src/bindings/ruby/lib" for root in (self.source, self.build)]
        return self._lines("ruby", *folders, HERE / "ruby_names.rb")

    def doctor(self):
        """Without a driver too, so that there is a problem to report."""
        command = [builds.command(self.build), "doctor", "--json"]
        runs = [
            self.run(*command, CUHITCH_NVML="none"),
            self.run(*command, "--require=gpu", CUHITCH_DRIVER="none", CUHITCH_NVML="none"),
        ]
        reports = [json.loads(done.stdout) for done in runs]
        for report in reports:
            # What is told of these depends on the machine.
            report["libraries"].update(dict.fromkeys(report["libraries"].keys() - {"nvml"}))
            report["nvrtc"]["header_sets"]["curand"] = None
        return {key for report in reports for key in json_keys(report)}

    def example(self, source, headers, program):
        """Builds an example against these headers and this library; gives what it prints."""
        compiler = ["c++", "-std=c++17"] if source.suffix == ".cpp" else ["cc", "-std=c99"]
        mirror = [self.build / "src/mirror/include", self.source / "src/mirror/include"]
        folders = [f"-I{folder}" for folder in (headers, *mirror)]
        library = self.build / "src/libcuhitch.so.1"
        self._lines(*compiler, *folders, source, library, "-o", program)
        done = self.run(program, LD_LIBRARY_PATH=library.parent)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def json_keys(value, path=""):
    """Each key with the keys above it, alone and with its value's type unless that is null."""
    if path:
        yield path
        if value is not None:
            yield f"{path} is {_JSON_TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from json_keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from json_keys(item, f"{path}[]")


def short_hash(line):
    return base64.b64encode(hashlib.sha256(line.encode()).digest()).decode()[:HASH_LENGTH]


def lost_lock_lines(hashes, lock):
    """Names each by its number in the release's lock, and by the last line before it that stays."""
    present = {short_hash(line): line for line in lock}
    text, before, lost = "".join(hashes.split()), "the heading", []
    for number, start in enumerate(range(0, len(text), HASH_LENGTH), 2):
        if line := present.get(text[start : start + HASH_LENGTH]):
            before = line
        else:
            lost.append(f"line {number} of the release's abi.lock, after: {before}")
    return lost


def _signature(words):
    """Python's own model of a call serves for Ruby's too."""
    parameters = []
    for place, word in enumerate(words):
        kind = _KINDS.get(word.rstrip("?").lstrip(_NAME_LETTERS), Parameter.POSITIONAL_OR_KEYWORD)
        is_named = kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
        name = f"named_{word.rstrip(':?')}" if is_named else f"place_{place}"
        parameters.append(Parameter(name, kind, default=0 if "?" in word else Parameter.empty))
    return Signature(parameters)


def _takes_every_call(old, new):
    """Tries the most and the fewest arguments, by position and by keyword."""
    if old == new:
        return True
    if any(star in old and star not in new for star in ("*", "**")):
        return False
    for was, word in zip(old, new):
        if not set(was + word) & set("/:*") and was.rstrip("?") != word.rstrip("?"):
            return False
    every = _signature([word for word in old if "*" not in word]).parameters.values()
    for given in (every, [each for each in every if each.default is Parameter.empty]):
        for last_by_position in (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD):
            places = [each for each in given if each.kind <= last_by_position]
            keywords = {each.name: 0 for each in given if each not in places}
            try:
                _signature(new).bind(*places, **keywords)
            except TypeError:
                return False
    return True


def broken_names(promised, present):
    """The promised lines that are gone, or some of whose calls are refused."""

    def parts(line):
        name, bracket, parameters = line.partition("(")
        return name + bracket, parameters.removesuffix(")").split()

    found = dict(map(parts, present))
    broken = []
    for line in promised:
        name, old = parts(line)
        if name not in found:
            broken.append(f"{line} is gone")
        elif not _takes_every_call(old, found[name]):
            broken.append(f"{line} has become ({' '.join(found[name])})")
    return broken
