"""A gem's extension with .cu files, built with cuhitch/mkmf."""

import os
from pathlib import Path

from dev.ruby import gem_env

EXTCONF = Path(__file__).parent / "projects/gem/extconf.rb"
BUILD = Path(os.environ["CUHITCH_TEST_BUILD"])
PINNED = """
require "./probe"
p counts
require "cuhitch"
Cuhitch.pin(:driver, ARGV.first)
Cuhitch.load(:driver)
p counts, File.read("/proc/self/maps").scan(%r{/.*libcuhitch.*}).uniq == [Cuhitch.library_path]
"""


def test_it_loads_with_no_cuda_and_shares_the_gems_library(shop, toolkits):
    env = gem_env(BUILD)
    options = [f"--with-cuda-dir={toolkits['pip']}", "--with-nvcc-flags=-arch=sm_90"]
    shop.run("ruby", EXTCONF, *options, **env)
    shop.run("make")
    assert shop.linked("probe.so") == []
    assert int(shop.run("ruby", "-r./probe", "-e", "p answer")) < 0
    fake = BUILD / "tests/fakes/libfake_driver.so"
    printed = shop.run("ruby", "-e", PINNED, fake, FAKE_CUDA_DEVICES=3, **env)
    assert printed.split("\n") == ["[0, 0]", "[3, 3]", "true", ""]


def test_without_a_toolkit_it_says_how_to_name_one(shop):
    done = shop.attempt("ruby", EXTCONF, CUDA_HOME=shop.folder / "absent", **gem_env(BUILD))
    assert done.returncode == 1
    assert "absent" in done.stderr
    assert "--with-cuda-dir=FOLDER" in done.stderr
