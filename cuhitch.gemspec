# frozen_string_literal: true

# This is the source gem, which builds the library when it is installed. tools/package_gem.rb makes
# the gem files from it, also those that hold a prebuilt library.
Gem::Specification.new do |spec|
  spec.name = "cuhitch"
  spec.version = File.read(File.join(__dir__, "VERSION")).strip
  spec.summary = "Compile and run CUDA kernels on whatever CUDA is installed"
  spec.description = "Finds the CUDA driver, runtime and NVRTC of CUDA 11, 12 or 13 at run time. " \
                     "Offers devices, buffers, streams and checked launches, and NVIDIA's own " \
                     "functions under their own names."
  spec.authors = ["The cuhitch contributors"]
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.1"

  spec.files = Dir.glob("{LICENSE,VERSION,meson.build,meson_options.txt,{include,src,tools}/**/*}",
                        base: __dir__)
                  .select { |file| File.file?(File.join(__dir__, file)) }.grep_v(/__pycache__/)
  spec.require_paths = ["src/bindings/ruby/lib"]
  spec.bindir = "src/bindings/ruby/exe"
  spec.executables = ["cuhitch"]
  spec.extensions = ["src/bindings/ruby/ext/extconf.rb"]

  spec.add_dependency "ffi", "~> 1.15"
end
