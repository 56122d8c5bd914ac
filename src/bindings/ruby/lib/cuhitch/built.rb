# frozen_string_literal: true

begin
  require "cuhitch/built/flat"
  require "cuhitch/built/version"
rescue LoadError
  raise LoadError, "cuhitch has not been built: install the gem, or name it with `git:` in the " \
                   "Gemfile, since Bundler does not build a `path:` gem"
end

module Cuhitch
  # What the build adds to the gem: the generated declarations, and the library beside them.
  #
  # A process needs one libcuhitch, or a pin or a handle would reach only some of its users. The
  # system's loader gives a loaded one to whatever links it later. So the gem opens its own early,
  # and takes one that came before it.
  module Built
    LIBRARY = File.join(FOLDER, FFI::Platform.windows? ? "cuhitch.dll" : "libcuhitch.so.1")
    MODE = FFI::DynamicLibrary::RTLD_LAZY | FFI::DynamicLibrary::RTLD_LOCAL
    ONLY_IF_LOADED = 4

    class << self
      def library = @library ||= earlier || FFI::DynamicLibrary.open(LIBRARY, MODE)

      def path = library.name == LIBRARY ? LIBRARY : path_of(library)

      def open_early
        library
      rescue LoadError
        nil # The first call will say why.
      end

      private

      def earlier
        return if FFI::Platform.windows?

        found = FFI::DynamicLibrary.open(File.basename(LIBRARY), MODE | ONLY_IF_LOADED)
        version = FFI::Function.new(:string, [], found.find_function("cuhitch_version")).call
        return found unless (numbers(version) <=> numbers(VERSION)).negative?

        warn "cuhitch: #{path_of(found)} is loaded already, and its release #{version} is older " \
             "than this gem. The two will share no settings or objects. Require cuhitch first."
      rescue LoadError
        nil
      end

      def numbers(version) = version.split(".").map(&:to_i)

      # The path is the first of the four members of a Dl_info.
      def path_of(library)
        info = FFI::MemoryPointer.new(:pointer, 4)
        Interpreter.function("dladdr", :int, %i[pointer pointer])
                   .call(library.find_function("cuhitch_version"), info)
        File.expand_path(info.read_pointer.read_string.force_encoding("filesystem"))
      end
    end
  end
end
