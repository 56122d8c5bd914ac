"""A library is added by a row of src/api/libraries.ini, and by nothing else."""

import json
import shutil
import sys
from pathlib import Path

import pytest

ROW = """
[cuwidget]
title = cuWidget
stems = libcuwidget cuwidget64_
files.12 = libcuwidget.so.4 cuwidget64_4.dll
files.13 = libcuwidget.so.7 cuwidget64_7.dll
wheel = nvidia/widget
version = cuwidgetGetVersion number 10000 100
advice = Buy a widget.
"""
NO_CUDA = {"CUHITCH_DRIVER": "none", "CUHITCH_RUNTIME": "none", "CUHITCH_NVRTC": "none"}
SOURCE = Path(__file__).with_name("made_up_library.c")


@pytest.fixture(scope="module")
def extended(tree):
    tree.append("src/api/libraries.ini", ROW)
    tree.build("src/command/cuhitch", "ruby")
    tree.run("meson", "configure", tree.build_folder, "-Dpython=true")
    tree.build("python")
    package = "src/bindings/python/cuhitch"
    shutil.copytree(tree.root / package, tree.build_folder / package, dirs_exist_ok=True)
    return tree


@pytest.fixture(scope="module")
def files(extended):
    def make(folder, major, version):
        name = f"libcuwidget.so.{major}"
        options = ("-shared", "-fPIC", f"-Wl,-soname,{name}", f"-DWIDGET_VERSION={version}")
        return str(extended.compile(f"{folder}/{name}", SOURCE, *options))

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


def test_is_found_and_tells_its_own_version(extended, files):
    assert python(extended, LOAD, CUHITCH_PATH=extended.root / "site") == f"7.1 {files[13]}"


def test_the_cuda_version_chooses_by_the_row_and_not_by_the_files_number(extended, files):
    variables = {"CUHITCH_PATH": extended.root / "site", "CUHITCH_CUDA_VERSION": "12"}
    assert python(extended, LOAD, **variables) == f"4.2 {files[12]}"


def test_has_a_pin(extended, files):
    assert python(extended, LOAD, CUHITCH_CUWIDGET=files[12]) == f"4.2 {files[12]}"
    assert 'CUHITCH_CUWIDGET says "none"' in python(extended, FAIL, CUHITCH_CUWIDGET="none")


def test_its_absence_is_explained_with_its_advice(extended):
    assert "no cuWidget was found. Buy a widget." in python(extended, FAIL)


def test_the_doctor_lists_it_without_loading_it(extended, files):
    command = extended.build_folder / "src/command/cuhitch"
    env = NO_CUDA | {"CUHITCH_PATH": extended.root / "site"}
    listed = json.loads(extended.run(command, "doctor", "--json", env=env))["libraries"]["cuwidget"]
    assert not listed["loaded"]
    assert [one["path"] for one in listed["candidates"]] == [files[13], files[12]]
    assert f"cuWidget   7        {files[13]}" in extended.run(command, "doctor", env=env)


def test_ruby_knows_it_by_name(extended, files):
    folders = (extended.root, extended.build_folder)
    includes = [f"-I{folder}/src/bindings/ruby/lib" for folder in folders]
    code = "info = Cuhitch.load(:cuwidget); puts [info.version, info.path].join(' ')"
    env = NO_CUDA | {"CUHITCH_CUWIDGET": files[13]}
    assert (
        extended.run("ruby", *includes, "-rcuhitch", "-e", code, env=env).strip()
        == f"7.1 {files[13]}"
    )
