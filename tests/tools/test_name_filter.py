"""tools/test -k, with real Meson, GoogleTest, pytest and minitest."""

import pytest

from dev import googletest, name_filter, ruby, runners, scope
from dev.process import run
from dev.results import Case, Outcome
from dev.stages import Stage
from dev.testing import run_stages

FILES = {
    "meson.build": """
project('sample', 'cpp')
fruit = executable('fruit', 'fruit.cpp', dependencies: dependency('gtest', main: true))
test('c', fruit, args: '--gtest_filter=-Other.*', protocol: 'gtest')
python = find_program('python3')
test('py', python, args: ['-m', 'pytest', '--junitxml=py.xml', files('test_fruit.py')])
test('plain', python, args: files('quince.py'))
""",
    "fruit.cpp": """
#include <gtest/gtest.h>
TEST(Fruit, Apple) {}
TEST(Fruit, Pear) {}
TEST(Fruit, Rotten) { FAIL(); }
TEST(Other, Apple) {}
struct Sized : testing::TestWithParam<int> {};
TEST_P(Sized, Melon) {}
INSTANTIATE_TEST_SUITE_P(Two, Sized, testing::Values(1, 2));
""",
    "test_fruit.py": "def test_apple(): pass\ndef test_plum(): pass\n",
    "quince.py": "",
    "fruit_test.rb": """
require "minitest/autorun"
class FruitTest < Minitest::Test
  def test_apple = pass
  def test_plum = pass
end
""",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def folder(source):
    if googletest.options():
        pytest.skip("needs the system's GoogleTest")
    run("meson", "setup", "build", cwd=source)
    return source / "build"


@pytest.fixture
def narrow(monkeypatch):
    return lambda pattern: monkeypatch.setattr(scope, "current", scope.Scope(pattern=pattern))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("aPPle", {"c: Fruit.Apple": "passed", "py: test_fruit.test_apple": "passed"}),
        ("Fruit.Pear", {"c: Fruit.Pear": "passed"}),
        ("Melon/1", {"c: Two/Sized.Melon/1": "passed"}),
        ("rotten", {"c: Fruit.Rotten": "failed"}),
        ("quince", {"plain": "passed"}),
        ("Other", {}),
    ],
)
def test_meson_runs_only_what_matches_within_each_tests_own_filter(
    folder, narrow, pattern, expected
):
    narrow(pattern)
    assert {case.name: case.outcome.value for case in runners.meson(folder)} == expected


@pytest.mark.parametrize(("pattern", "count"), [("PLUM", 1), ("fig", 0)])
def test_pytest_runs_only_what_matches(source, narrow, pattern, count):
    narrow(pattern)
    cases = runners.pytest(source / "test_fruit.py")
    assert [case.outcome for case in cases] == [Outcome.PASSED] * count


def test_a_file_that_pytest_cannot_import_fails_whatever_the_pattern(tmp_path, narrow):
    narrow("fig")
    (tmp_path / "test_broken.py").write_text("import absent_module")
    assert [case.outcome for case in runners.pytest(tmp_path)] == [Outcome.FAILED]


@pytest.mark.parametrize("pattern", ["PLUM", "FruitTest.test_plum"])
def test_minitest_runs_only_what_matches(source, pattern):
    options = name_filter.for_minitest(pattern)
    output = run(ruby.interpreter(), source / "fruit_test.rb", "--verbose", *options)
    assert "FruitTest#test_plum =" in output
    assert "\n1 runs" in output


@pytest.mark.parametrize(
    ("outcomes", "last_line", "status"),
    [
        ([Outcome.PASSED], "1 passed, 0 failed, 0 skipped", 0),
        ([], "0 passed, 1 failed, 0 skipped", 1),
        ([Outcome.SKIPPED], "0 passed, 1 failed, 1 skipped", 1),
    ],
)
def test_some_stage_must_have_a_match(monkeypatch, capsys, narrow, outcomes, last_line, status):
    monkeypatch.setenv("CI", "")
    narrow("fig")
    stages = [Stage("a", "", list), Stage("b", "", lambda: [Case("fig", o) for o in outcomes])]
    assert run_stages(stages) == status
    assert capsys.readouterr().out.splitlines()[-1] == last_line
