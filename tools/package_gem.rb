#!/usr/bin/env ruby
# frozen_string_literal: true

require "fileutils"
require "rubygems/package"
require "tmpdir"

USAGE = <<~TEXT
  usage: tools/package_gem.rb OUTPUT_FOLDER [PLATFORM BUILD_FOLDER [NOTICE]]

  Writes a gem, and prints its path. With no platform it is the source gem. With x86_64-linux,
  aarch64-linux or x64-mingw-ucrt it holds what `meson compile -C BUILD_FOLDER ruby` made, and the
  file NOTICE.
TEXT
ROOT = File.expand_path("..", __dir__)
GEM = "src/bindings/ruby"
BUILT = "lib/cuhitch/built"
LIBRARIES = { "x86_64-linux" => "libcuhitch.so.1", "aarch64-linux" => "libcuhitch.so.1",
              "x64-mingw-ucrt" => "cuhitch.dll" }.freeze

# Each of these gives { path in the gem => file }.
def from(folder, names) = names.to_h { |name| [name, File.join(folder, name)] }

def of_gem(pattern) = from("#{ROOT}/#{GEM}", Dir.glob(pattern, base: "#{ROOT}/#{GEM}"))

def prebuilt(platform, build, notice = nil)
  name = LIBRARIES.fetch(platform) { abort USAGE }
  names = ["flat.rb", "mirror.rb", "version.rb", name, "include/cuhitch/cuhitch.h"]
  names << "cuhitch-command" unless name.end_with?(".dll")
  names |= Dir.glob("include/**/*.*", base: File.join(build, GEM, BUILT))
  files = from(File.join(build, GEM), names.map { |file| "#{BUILT}/#{file}" })
  files[File.basename(notice)] = notice if notice
  absent = files.values.reject { |file| File.file?(file) }
  abort "There is no #{absent.join(" or ")}.\n\n#{USAGE}" unless absent.empty?
  files.merge(of_gem("{exe/*,ext/launch/*,lib/**/*.rb}"), from(ROOT, ["LICENSE"]))
end

def write(spec, files, folder)
  FileUtils.mkdir_p(folder)
  path = File.expand_path(spec.file_name, folder)
  spec.files = files.keys
  Dir.mktmpdir do |stage|
    files.each do |name, file|
      FileUtils.mkdir_p(File.dirname(File.join(stage, name)))
      FileUtils.cp(file, File.join(stage, name), preserve: true)
    end
    Gem::DefaultUserInteraction.ui = Gem::SilentUI.new
    Dir.chdir(stage) { Gem::Package.build(spec, false, false, path) }
  end
  path
end

abort USAGE if ![1, 3, 4].include?(ARGV.size) || ARGV.first.start_with?("-")
output, *binary = ARGV
spec = Gem::Specification.load("#{ROOT}/cuhitch.gemspec")
files = binary.empty? ? from(ROOT, spec.files) : prebuilt(*binary)
unless binary.empty?
  spec.platform = binary.first
  spec.extensions = []
  spec.bindir = "exe"
  spec.require_paths = ["lib"]
end
# rbs looks for signatures at the top of a gem.
puts write(spec, files.merge(of_gem("sig/*.rbs")), output)
