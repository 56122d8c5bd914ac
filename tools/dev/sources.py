"""Lists the project's files and tells their languages."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dev.places import ROOT
from dev.process import run

_BY_ENDING = {
    "c": (".c", ".cpp", ".h", ".hpp"),
    "cuda": (".cu", ".cuh"),
    "python": (".py", ".pyi"),
    "ruby": (".rb", ".gemspec", "Gemfile", "Rakefile"),
    "rbs": (".rbs",),
    "shell": (".sh",),
}
_BY_INTERPRETER = {"python3": "python", "ruby": "ruby", "bash": "shell", "sh": "shell"}


def language(path: str) -> str | None:
    # What a release left stays as it was recorded.
    if fnmatchcase(path, "tests/released/[0-9]*"):
        return None
    for name, endings in _BY_ENDING.items():
        if path.endswith(endings):
            return name
    with (ROOT / path).open(errors="replace") as file:
        first = file.readline(100)
    if first.startswith("#!"):
        return _BY_INTERPRETER.get(Path(first.split()[-1]).name)
    return None


def listed(paths: Sequence[Path]) -> list[str]:
    """The files at or under `paths`, or all files, that git does not ignore; relative to ROOT."""
    names = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths
    ).split("\0")
    return sorted({name for name in names if (ROOT / name).is_file()})


def snapshot(folder: Path) -> Path:
    """Makes a new git repository whose one commit holds the listed files as they are now."""
    for name in listed([]):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name)
    # The user's own settings might sign the commit, or run hooks.
    env = {"GIT_CONFIG_GLOBAL": "/dev/null"}
    author = ["-c", "user.name=cuhitch", "-c", "user.email=cuhitch@invalid"]
    for step in (["init"], ["add", "--force", "."], [*author, "commit", "--message=Snapshot"]):
        run("git", *step, env=env, cwd=folder)
    return folder
