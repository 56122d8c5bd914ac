# frozen_string_literal: true

require "ffi"

require_relative "cuhitch/built"
require_relative "cuhitch/convert"
require_relative "cuhitch/elements"
require_relative "cuhitch/interpreter"
require_relative "cuhitch/threads"
require_relative "cuhitch/declarations"
require_relative "cuhitch/function"
require_relative "cuhitch/native"
require_relative "cuhitch/errors"
require_relative "cuhitch/finalizers"
require_relative "cuhitch/kept"
require_relative "cuhitch/ownership"
require_relative "cuhitch/fiddle_arguments"
require_relative "cuhitch/resource"
require_relative "cuhitch/host_memory"
require_relative "cuhitch/narrays"
require_relative "cuhitch/device"
require_relative "cuhitch/stream"
require_relative "cuhitch/event"
require_relative "cuhitch/graph"
require_relative "cuhitch/copies"
require_relative "cuhitch/buffer"
require_relative "cuhitch/memory_pool"
require_relative "cuhitch/compile_settings"
require_relative "cuhitch/program"
require_relative "cuhitch/linker"
require_relative "cuhitch/module"
require_relative "cuhitch/launcher"
require_relative "cuhitch/kernel"
require_relative "cuhitch/cache"
require_relative "cuhitch/extension"

# CUDA 11, 12 or 13, found when the program runs. Requiring this file opens none of NVIDIA's
# libraries.
module Cuhitch
  autoload :Raw, File.expand_path("cuhitch/raw", __dir__)

  LibraryInfo = Struct.new(:path, :version)

  class << self
    # Compiles CUDA C++, or finds it in the kernel cache. With an `arch` it needs no GPU.
    def compile(source, name: nil, arch: nil, options: [], headers: {}, include_dirs: [],
                names: [], cache: true, &block)
      text = Convert.source(source, "source")
      settings = CompileSettings.new(name:, arch:, options:, headers:, include_dirs:, names:,
                                     cache:)
      Program._create(:cuhitch_program_compile, text, text.bytesize, settings, &block)
    end

    # Whether a GPU can be used. Never raises, and the process can still fork afterwards.
    def available?
      Native.get(:int32, :cuhitch_device_is_available) == 1
    rescue Error, LoadError
      false
    end

    # The doctor's report. With `init: false` the process can still fork afterwards.
    def report(init: true)
      require "json"
      ownership = Ownership.new(:cuhitch_report_destroy)
      Native.call(:cuhitch_report_create, init ? 0 : Native::REPORT_NO_INIT, ownership)
      JSON.parse(Native.text(:cuhitch_report_get_json, ownership.handle))
    ensure
      ownership&.release
    end

    # Waits for all work on the current device.
    def synchronize
      Device.current.synchronize
      nil
    end

    # Copies between bare addresses, in whichever direction they imply. With a stream it is only
    # queued, and pointer objects are kept alive until it is done; pin the host's side for that.
    def copy(target, source, size, stream: nil)
      ends = { "target" => target, "source" => source }
             .map { |what, it| HostMemory.new(Convert.pointer(it, what), size, what).pointer }
      return Native.call(:cuhitch_memory_copy, *ends, size) unless stream

      Stream._using(stream) do |queue|
        Kept.for_work([target, source, ends], 0, queue) do
          Native.call(:cuhitch_memory_copy_async, *ends, size, queue.handle)
        end
      end
    end

    # Loads a library, such as :cudnn, now. With `major` it takes only that version of it.
    def load(library, major: nil)
      number = library_number(library)
      if major
        Native.call(:cuhitch_library_load_major, number,
                    major)
      else
        Native.call(:cuhitch_library_load, number)
      end
      library_info(library)
    end

    # The address of exactly this symbol, for FFI::Function. Loads the library if need be.
    def symbol(library, name)
      Native.get(:pointer, :cuhitch_library_get_symbol, library_number(library),
                 Convert.name(name, "name"))
    end

    # The libcuhitch that this process uses, for Fiddle or ffi.
    def library_path = Built.path

    # The folders of cuhitch's headers and of the mirror's, for a C compiler.
    def include_dirs = %w[include include/cuhitch-cuda].map { File.join(Built::FOLDER, _1) }

    # Whether launches go through the optional C extension.
    def extension? = Extension.loaded?

    def loaded?(library) = !library_info(library).nil?

    # The path and version of a library, or nil if it is not loaded. Loads nothing.
    def library_info(library)
      info = Native.info(:cuhitch_library_get_info, library_number(library))
      return if info[:loaded].zero?

      version = [info[:version_major], info[:version_minor]].reject(&:negative?).join(".")
      LibraryInfo.new(Convert.utf8(info[:path].read_string), version).freeze
    end

    # Takes exactly this file, or with "none" acts as if there were none; nil removes the pin.
    def pin(library, path)
      Native.call(:cuhitch_library_pin, library_number(library), path && Convert.path(path))
    end

    def add_path(path) = Native.call(:cuhitch_search_add_path, Convert.path(path))

    def cuda_version=(version)
      Native.call(:cuhitch_search_set_cuda_version, version && Convert.text(version, "version"))
    end

    # What to print to standard error: :search, :calls, :memory, a list of them, or nil.
    def log=(topics)
      Native.call(:cuhitch_log_set, Native.bits("LOG", topics, "log topic"))
    end

    # Whether Raw can make this call here. Loads the library that it belongs to.
    def function?(name)
      Native.function(:cuhitch_has_function).call(Convert.name(name, "name")) == 1
    end

    private

    def library_number(library)
      Native.number("LIBRARY", Convert.instance(library, Symbol, "library").downcase, "library")
    end
  end

  Extension.load if Built.open_early

  private_constant :Built, :Convert, :Declarations, :Function, :Native, :Errors, :Kept,
                   :Ownership, :HostMemory, :Copies, :CompileSettings, :Launcher, :Elements,
                   :Interpreter, :Threads, :Finalizers, :FiddleArguments, :Extension, :NArrays
end
