import sys
import zipfile

import pytest

import fetch_cuda


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """A wheel that pip finds in a folder, with a pin file that has no hash for it yet."""
    path = tmp_path / "wheels/made_up_runtime-1.0-py3-none-any.whl"
    path.parent.mkdir()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("nvidia/cu13/lib/libcudart.so.13", "library")
        archive.writestr("nvidia/cu13/lib/libcudart_static.a", "unwanted")
        archive.writestr("nvidia/cu13/include/crt/host.h", "header")
        metadata = "Metadata-Version: 2.1\nName: made-up-runtime\nVersion: 1.0\n"
        archive.writestr("made_up_runtime-1.0.dist-info/METADATA", metadata)
        archive.writestr("made_up_runtime-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    pins = tmp_path / "pins.txt"
    pins.write_text(f"{fetch_cuda.host_platform()} 13.0 made-up-runtime==1.0 -\n")
    monkeypatch.setattr(fetch_cuda, "PINS", pins)
    monkeypatch.setenv("CUHITCH_DEV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(path.parent))
    return path


@pytest.fixture
def fetch(monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fetch_cuda.py", *arguments])
        return fetch_cuda.main()

    return run


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*") if p.is_file())


def test_unpacks_once_and_then_needs_no_index(wheel, fetch, tmp_path):
    assert fetch("--pin") == 0
    assert fetch_cuda.sha256_of(wheel) in fetch_cuda.PINS.read_text()
    wheel.unlink()
    assert fetch() == 0
    assert files(tmp_path / "cache") == [
        "cuda/13.0/include/crt/host.h",
        "cuda/13.0/lib/libcudart.so.13",
    ]


@pytest.mark.usefixtures("wheel")
def test_refuses_a_wheel_with_another_hash_and_leaves_nothing(fetch, tmp_path, capsys):
    fetch_cuda.PINS.write_text(fetch_cuda.PINS.read_text().replace(" -\n", " 1234\n"))
    assert fetch() == 1
    assert "but the pin says 1234" in capsys.readouterr().err
    assert files(tmp_path / "cache") == []


@pytest.mark.usefixtures("wheel")
def test_names_the_pinned_releases_when_asked_for_another(fetch, capsys):
    with pytest.raises(SystemExit):
        fetch("9.0")
    assert "pins 13.0, and not 9.0" in capsys.readouterr().err
