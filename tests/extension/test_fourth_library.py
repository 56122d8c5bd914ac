"""A library is added by a row of src/api/libraries.ini, and by nothing else."""

import json
import sys
from pathlib import Path

import pytest

NO_CUDA = {"CUHITCH_DRIVER": "none", "CUHITCH_RUNTIME": "none", "CUHITCH_NVRTC": "none"}
SOURCE = Path(__file__).with_name("made_up_library.c")


@pytest.fixture(scope="module")
def files(tree):
    def make(folder, major, version):
        name = f"libcuwidget.so.{major}"
        options = ("-shared", "-fPIC", f"-Wl,-soname,{name}", f"-DWIDGET_VERSION={version}")
        return str(tree.compile(f"{folder}/{name}", SOURCE, *options))

    return {
        12: make("site/nvidia/widget/lib", 4, 40200),
        13: make("site/nvidia/cu13/lib", 7, 70100),
    }


def python(tree, code, **variables):
    path = tree.build_folder / "src/bindings/python"
    env = NO_CUDA | {"PYTHONPATH": path} | variables
    return tree.run(sys.executable, "-c", f"import cuhitch\n{code}", env=env).strip()


LOAD = "info = cuhitch.load('cuwidget'); print(info.version, info.path)"
FAIL = "try: cuhitch.load('cuwidget')\nexcept cuhitch.NotAvailableError as error: print(error)"


def test_is_found_and_tells_its_own_version(tree, files):
    assert python(tree, LOAD, CUHITCH_PATH=tree.root / "site") == f"7.1 {files[13]}"


def test_the_cuda_version_chooses_by_the_row_and_not_by_the_files_number(tree, files):
    variables = {"CUHITCH_PATH": tree.root / "site", "CUHITCH_CUDA_VERSION": "12"}
    assert python(tree, LOAD, **variables) == f"4.2 {files[12]}"


def test_has_a_pin(tree, files):
    assert python(tree, LOAD, CUHITCH_CUWIDGET=files[12]) == f"4.2 {files[12]}"
    assert 'CUHITCH_CUWIDGET says "none"' in python(tree, FAIL, CUHITCH_CUWIDGET="none")


def test_its_absence_is_explained_with_its_advice(tree):
    assert "no cuWidget was found. Buy a widget." in python(tree, FAIL)


def test_the_doctor_lists_it_without_loading_it(tree, files):
    command = tree.build_folder / "src/command/cuhitch"
    env = NO_CUDA | {"CUHITCH_PATH": tree.root / "site"}
    listed = json.loads(tree.run(command, "doctor", "--json", env=env))["libraries"]["cuwidget"]
    assert not listed["loaded"]
    assert [one["path"] for one in listed["candidates"]] == [files[13], files[12]]
    assert f"cuWidget   7        {files[13]}" in tree.run(command, "doctor", env=env)


def test_ruby_knows_it_by_name(tree, files):
    folders = (tree.root, tree.build_folder)
    includes = [f"-I{folder}/src/bindings/ruby/lib" for folder in folders]
    code = "info = Cuhitch.load(:cuwidget); puts [info.version, info.path].join(' ')"
    env = NO_CUDA | {"CUHITCH_CUWIDGET": files[13]}
    assert (
        tree.run("ruby", *includes, "-rcuhitch", "-e", code, env=env).strip() == f"7.1 {files[13]}"
    )
