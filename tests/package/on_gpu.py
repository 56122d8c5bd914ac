"""Runs a kernel with each Linux package. It builds none, and fails without a GPU.

It needs no network, and its name keeps it out of the stage `package`: see docs/contributing.md.
"""

import json
import os
import re

import pytest
from user import COMPILED, LAUNCHED, WHEEL, User


@pytest.fixture
def user(tmp_path):
    """Has the CUDA of this machine, or that which the variables choose."""
    chosen = ("CUHITCH_PATH", "CUHITCH_CUDA_VERSION")
    return User(tmp_path, **{name: os.environ.get(name, "") for name in chosen})


def test_the_command(user, prefix):
    report = json.loads(user.run(prefix / "bin/cuhitch", "doctor", "--json", "--require=gpu"))
    print(report["devices"][0]["name"], "with NVRTC", report["nvrtc"]["version"])
    assert {check["name"]: check["result"] for check in report["checks"]}["launch"] == "passed"


def test_c(user, prefix):
    assert user.run(user.c_program(prefix, "saxpy.c")) == "12 24 36 48\n"


def test_python(user, package):
    user.pip_install("--no-index", package(WHEEL))
    assert user.python("gpu") == [COMPILED, LAUNCHED]


def test_ruby(user, package):
    user.gem_install(package("x86_64-linux.gem"))
    assert user.ruby("gpu") == [COMPILED, LAUNCHED]


def test_the_guide_for_a_program(user, prefix):
    program = user.follow("port", "with_make.sh", PREFIX=str(prefix)) / "app/dot"
    assert re.fullmatch(r"30 on a GPU at [1-9]\d{2,3} MHz\n", user.run(program))


def test_the_guide_for_a_gem(user, package):
    user.follow("scaler", "build.sh", DIST=str(package("x86_64-linux.gem").parent))
    script = "p Scaler.call([1, 2, 3], 2.0), Scaler.instance_variable_get(:@kernel).class"
    printed = user.run("ruby", "-rscaler", "-e", script, CUHITCH_NVRTC="none")
    assert printed == "[2.0, 4.0, 6.0]\nCuhitch::Kernel\n"


def test_the_guide_for_a_gem_with_an_extension(user, package):
    user.follow("doubler", "build.sh", DIST=str(package("x86_64-linux.gem").parent))
    only_the_driver = {"CUHITCH_NVRTC": "none", "CUHITCH_RUNTIME": "builtin"}
    script = "p Doubler.call([1, 2, 3]), Doubler.gpus.positive?"
    printed = user.run("ruby", "-rdoubler", "-e", script, **only_the_driver)
    assert printed == "[2.0, 4.0, 6.0]\ntrue\n"
