"""Gems that carry cuhitch inside themselves, as docs/guide-gem.md tells."""

import shutil

from user import GEM, RAKE

from dev.places import ROOT

BOTH = """
require "scaler"
require "other"
puts [Scaler, Other].map { _1.program.ptx.include?(".entry scale") }.inspect
puts Cuhitch::Raw.cuInit(0).positive?
puts $LOADED_FEATURES.grep(/cuhitch/).map { _1[%r{gems/(\\w+)-0}, 1] }.uniq.inspect
puts File.readlines("/proc/self/maps").grep(/libcuhitch/).map { _1.split.last }.uniq.size
"""


def test_two_such_gems_load_kernels_with_one_copy(user, package):
    for name in ("scaler", "other"):
        folder = shutil.copytree(ROOT / "docs/examples/scaler", user.folder / name)
        for file in [folder / "scaler.gemspec", folder / "lib/scaler.rb", folder / "Rakefile"]:
            text = file.read_text().replace("scaler", name).replace("Scaler", name.title())
            file.unlink()
            file.with_name(file.name.replace("scaler", name)).write_text(text)
        user.run(*GEM, "unpack", package("x86_64-linux.gem"), "--target", folder / "vendor")
        user.run(*RAKE, "-C", folder)
        user.run(*GEM, "build", "-C", folder, f"{name}.gemspec", "-o", user.folder / f"{name}.gem")
        shutil.rmtree(folder)
        user.gem_install(user.folder / f"{name}.gem")
    printed = user.run("ruby", "-w", "-e", BOTH)
    assert printed.split("\n")[-5:] == ["[true, true]", "true", '["scaler"]', "1", ""]


def test_the_gem_installs_the_doctor(user, package):
    user.gem_install(package("x86_64-linux.gem"))
    [command] = user.folder.rglob("bin/cuhitch")
    assert "Compile    passed" in user.run(command, "doctor")
