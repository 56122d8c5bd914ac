# frozen_string_literal: true

# Builds the library, the generated declarations and, if it can, the extension into a folder of the
# load path: build.rb FOLDER
require "fileutils"
require "tmpdir"

ROOT = File.expand_path("../../../..", __dir__)
BUILT = "src/bindings/ruby/lib/cuhitch/built"
NEEDS = "Building cuhitch needs Meson 1.0 or newer, Ninja, Python 3.11 or newer and a C++20 " \
        "compiler, but no CUDA toolkit. On Debian: apt install g++ meson"

def meson(*arguments)
  case system("meson", *arguments)
  when nil then abort "There is no meson on PATH. #{NEEDS}"
  when false then abort "`meson #{arguments.first}` failed, as shown above. #{NEEDS}"
  end
end

top = File.expand_path(ARGV.fetch(0))
target = File.join(top, "cuhitch/built")
# Within the sources, every path of the build is the same each time, so ccache can serve it.
Dir.mktmpdir("build-", ROOT) do |folder|
  meson("setup", folder, ROOT, "--buildtype=release")
  meson("compile", "-C", folder, "ruby")
  FileUtils.mkdir_p(target)
  made = Dir.glob("{*.{rb,dll,so.1},cuhitch-command,include}", base: "#{folder}/#{BUILT}")
  # Replacing a file, instead of writing into it, spares a process that has it loaded.
  FileUtils.cp_r(made.map { File.join(folder, BUILT, _1) }, target, remove_destination: true)
end

require "#{target}/version"
require_relative "../lib/cuhitch/extension"
unless Cuhitch::Extension.build(top, "#{target}/include")
  warn "cuhitch works without its extension. #{Cuhitch::Extension::NEEDS}"
end
