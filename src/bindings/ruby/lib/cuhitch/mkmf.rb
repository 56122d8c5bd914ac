# frozen_string_literal: true

require "mkmf"
require_relative "../cuhitch"

# mkmf is steered by global variables.
# rubocop:disable Style/GlobalVars
module Cuhitch
  # For another gem's extconf.rb: the extension builds on this gem's headers and library or, if it
  # has .cu files, on a toolkit root. Either way it shares this gem's libcuhitch.
  module Mkmf
    ROOT = File.expand_path("cuhitch-root")
    NVCC_RULE = <<~MAKEFILE.freeze

      NVCC = #{"#{ROOT}/bin/nvcc".quote}
      NVCCFLAGS = %<flags>s

      .cu.#{$OBJEXT}:
      \t$(ECHO) compiling $(<)
      \t$(Q) $(NVCC) -forward-unknown-to-host-compiler $(INCFLAGS) $(CPPFLAGS) -fPIC $(NVCCFLAGS) -o $@ -c $<
    MAKEFILE

    # Adds the rule for .cu files to the Makefile.
    module WithNvcc
      def create_makefile(...)
        super.tap { File.write("Makefile", Mkmf.nvcc_rule, mode: "a") }
      end
    end

    class << self
      def configure
        Dir.glob("**/*.cu", base: $srcdir).empty? ? use_headers : use_toolkit
        $LDFLAGS += " #{quote("-Wl,-rpath,#{Built::FOLDER}")}" unless FFI::Platform.windows?
      end

      def nvcc_rule = format(NVCC_RULE, flags: $NVCCFLAGS)

      private

      # mkmf hands flags to a shell, both by itself and through make.
      def quote(word)
        abort "cuhitch: make cannot take the path in #{word}" if word.match?(/["$#`\n]/)
        %("#{word}")
      end

      def include_first(folders)
        $INCFLAGS = [*folders.map { quote("-I#{_1}") }, $INCFLAGS].join(" ")
      end

      def use_headers
        include_first(Cuhitch.include_dirs)
        $LOCAL_LIBS += " #{quote(Built::LIBRARY)}"
      end

      def use_toolkit
        make_root
        include_first(["#{ROOT}/include"])
        $DEFLIBPATH.unshift("#{ROOT}/lib64")
        # With nvcc's own static runtime, the kernels need only the driver.
        $libs += " -lcudart_static -lcuhitch -lstdc++ -lrt -ldl -lpthread"
        $NVCCFLAGS = +with_config("nvcc-flags", "-O2 -arch=all-major")
        MakeMakefile::SRC_EXT << "cu"
        MakeMakefile.prepend(WithNvcc)
      end

      def make_root
        abort "cuhitch: .cu files can be built only on Linux" if FFI::Platform.windows?
        command = File.join(Built::FOLDER, "cuhitch-command")
        system(command, "toolkit", ROOT, "--from", toolkit) or abort "cuhitch: #{ADVICE}"
      end

      def toolkit
        named = [with_config("cuda-dir"), *ENV.values_at("CUDA_HOME", "CUDA_PATH")].grep(/./)
        named.first || find_executable("nvcc") || "/usr/local/cuda"
      end
    end

    ADVICE = "the .cu files in #{File.expand_path($srcdir)} need NVIDIA's toolkit, with nvcc. " \
             "Name it with --with-cuda-dir=FOLDER, or in CUDA_HOME".freeze

    configure
  end
  private_constant :Mkmf
end
# rubocop:enable Style/GlobalVars
