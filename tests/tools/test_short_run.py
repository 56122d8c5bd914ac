"""What tools/test does with no argument, and what it leaves to --all."""

import pytest

import fetch_cuda
from dev import conda_cuda, install, needs, scope, testing
from dev.results import Case, Outcome
from dev.stages import STAGES, Stage

MAJORS = ["11.8", "12.9", "13.0"]


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setattr(scope, "current", scope.Scope(is_short=True))


@pytest.fixture
def releases(tmp_path, monkeypatch):
    """A cache with one release more than the short run needs, and no way to fetch another."""
    folder = tmp_path / "cuda"
    for name in [*MAJORS, "12.4"]:
        (folder / name / "lib").mkdir(parents=True)
        (folder / name / fetch_cuda.STAMP).write_text("first")
    monkeypatch.setenv("CUHITCH_DEV_OFFLINE", "1")
    monkeypatch.setattr(install, "CACHE", tmp_path)
    monkeypatch.setattr(needs, "CACHE", tmp_path)
    monkeypatch.setattr(needs, "CUDA_RELEASES", folder)
    monkeypatch.setattr(conda_cuda, "CACHE", tmp_path)
    monkeypatch.setattr(conda_cuda, "FOLDER", folder / "conda")
    needs.fetch_cuda_releases.cache_clear()
    yield folder
    needs.fetch_cuda_releases.cache_clear()


@pytest.mark.parametrize(
    ("line", "has_gpu", "names", "expected"),
    [
        ("", False, ["native", "python", "ruby"], scope.Scope(True)),
        ("-k Pool", True, ["native", "python", "ruby", "gpu"], scope.Scope(True, "Pool")),
        ("--all", False, [stage.name for stage in STAGES], scope.Scope()),
        ("gpu -k Pool tools", False, ["gpu", "tools"], scope.Scope(False, "Pool")),
    ],
)
def test_the_command_line_chooses_the_stages(monkeypatch, line, has_gpu, names, expected):
    monkeypatch.setattr(testing, "has_gpu", lambda: has_gpu)
    stages, chosen = testing.choose(line.split())
    assert ([stage.name for stage in stages], chosen) == (names, expected)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--all", "native"], "either --all or stages"),
        (["natve"], "no stage natve"),
        *((["-k", pattern], "a piece of a name") for pattern in ("Pool*", "a or b", "not", "")),
    ],
)
def test_a_wrong_command_line_is_explained(capsys, words, cause):
    with pytest.raises(SystemExit, match="2"):
        testing.choose(words)
    assert cause in capsys.readouterr().err


@pytest.mark.usefixtures("short")
def test_installs_no_system_package_even_as_root_in_ci(monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 0)
    monkeypatch.setenv("CI", "true")
    # Reaching for apt would give another message, and change nothing.
    monkeypatch.setenv("CUHITCH_DEV_OFFLINE", "1")
    with pytest.raises(install.MissingError, match=r"install absent-package .* package manager$"):
        install.apt("absent-package")


@pytest.mark.usefixtures("short")
def test_sees_one_release_of_each_major_and_follows_a_new_pin(releases):
    assert sorted(path.name for path in needs.releases().iterdir()) == MAJORS
    stamp = releases / "12.9" / fetch_cuda.STAMP
    stamp.unlink()
    stamp.write_text("second")
    assert (needs.releases() / "12.9" / fetch_cuda.STAMP).read_text() == "second"


@pytest.mark.usefixtures("short")
def test_names_what_it_lacks_before_it_fetches_only_the_three(releases, monkeypatch, capsys):
    def attempt(_python, _script, *names):
        fetches.append((capsys.readouterr().err, list(names)))
        return 1, "no network"

    fetches = []
    (releases / "12.9/lib").rmdir()
    monkeypatch.delenv("CUHITCH_DEV_OFFLINE")
    monkeypatch.setattr(needs, "python_tools", lambda: install.PYTHON_TOOLS / "bin/python")
    monkeypatch.setattr(needs, "attempt", attempt)
    with pytest.raises(install.MissingError, match="no network"):
        needs.releases()
    [(said, names)] = fetches
    assert "CUDA 12.9: NVIDIA's wheels" in said
    assert names == MAJORS


def test_a_full_run_notices_a_release_that_the_short_run_does_without(releases):
    for name, *_ in conda_cuda.PACKAGES:
        (releases / "conda" / name).mkdir(parents=True)
    assert needs.releases() == releases
    assert "12.0" in needs.fetch_cuda_releases()


@pytest.mark.usefixtures("short")
@pytest.mark.parametrize(
    ("outcomes", "last_line", "status"),
    [
        ([Outcome.PASSED, Outcome.SKIPPED], "1 passed, 0 failed, 1 skipped", 0),
        ([Outcome.SKIPPED], "0 passed, 1 failed, 1 skipped", 1),
    ],
)
def test_may_skip_in_ci_but_must_run_something(monkeypatch, capsys, outcomes, last_line, status):
    monkeypatch.setenv("CI", "true")
    stage = Stage("a", "", lambda: [Case("case", outcome) for outcome in outcomes])
    assert testing.run_stages([stage]) == status
    assert capsys.readouterr().out.splitlines()[-1] == last_line
