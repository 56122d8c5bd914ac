"""tools/package replaces only the packages that it has made anew."""

import pytest

from dev import install, packages
from dev.process import CommandError, run

OLD = [
    "SHA256SUMS",
    "cuhitch-0.9-any.whl",
    "cuhitch-0.9-linux.tar.gz",
    "cuhitch-0.9.gem",
    "cuhitch-0.9.tar.gz",
    "cuhitch-2.0-any.whl",
    "cuhitch-notes.zip",
]


@pytest.fixture
def dist(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "CACHE", tmp_path / "cache")
    folder = tmp_path / "dist"
    (folder / ".unfinished").mkdir(parents=True)
    for name in [*OLD, ".unfinished/cuhitch-0.9.zip"]:
        (folder / name).write_text("old")

    def works(stage):
        for name in ("cuhitch-2.0-any.whl", "cuhitch-2.0.tar.gz"):
            (stage / name).write_text("new")

    def fails(stage):
        (stage / "cuhitch-2.0.gem").write_text("half")
        raise CommandError("gem", "")

    monkeypatch.setattr(packages, "KINDS", {"works": works, "fails": fails})
    return folder


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_new_package_replaces_every_version_of_itself_and_no_other(dist):
    packages.write(dist, ["works"])
    expected = {
        "cuhitch-0.9-linux.tar.gz": "old",
        "cuhitch-0.9.gem": "old",
        "cuhitch-2.0-any.whl": "new",
        "cuhitch-2.0.tar.gz": "new",
    }
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=dist)
    assert checked.splitlines() == [f"{name}: OK" for name in expected]
    (dist / "SHA256SUMS").unlink()
    assert contents(dist) == {**expected, "cuhitch-notes.zip": "old"}


def test_a_failure_changes_nothing(dist):
    with pytest.raises(CommandError):
        packages.write(dist, ["works", "fails"])
    assert contents(dist) == dict.fromkeys(OLD, "old")
