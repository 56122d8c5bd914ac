# frozen_string_literal: true

module Cuhitch
  # What Cuhitch.compile, Linker#link or Program.load made. It belongs to no device.
  class Program < Resource
    DESTROY = :cuhitch_program_destroy
    private_constant :DESTROY
    private_class_method :new

    # Reads what #save or `cuhitch compile` wrote. It needs neither NVRTC nor a GPU.
    def self.load(path, &) = _create(:cuhitch_program_load_file, Convert.path(path), &)

    # Writes the fatbinary.
    def save(path)
      File.binwrite(Convert.path(path), fatbinary)
      self
    end

    # The code for all its architectures, with its kernels' names and parameter types.
    def fatbinary = Native.bytes(:cuhitch_program_get_fatbinary, handle)

    # The machine code. A program for a "compute_" architecture has none, and raises.
    def cubin = Native.bytes(:cuhitch_program_get_cubin, handle)

    def ptx = Native.text(:cuhitch_program_get_ptx, handle)

    # The warnings, or an empty String.
    def log = Native.text(:cuhitch_program_get_log, handle)

    def cached? = info[:cached] == 1

    def arch = Convert.utf8(info[:arch].to_s)

    def archs = Native.text(:cuhitch_program_get_archs, handle).split(",")

    # A kernel's parameters. It needs no GPU.
    def parameters(name)
      kernel = [handle, Convert.name(name, "name")]
      Array.new(Native.get(:int32, :cuhitch_program_get_parameter_count, *kernel)) do |index|
        info = Native.struct("cuhitch_parameter_info")
        Native.call(:cuhitch_program_get_parameter_info, *kernel, index, info)
        Kernel.send(:parameter_of, info)
      end
    end

    # The symbol that one of the `names:` became.
    def lowered_name(name)
      Native.text(:cuhitch_program_get_lowered_name, handle, Convert.name(name, "name"))
    end

    # These two share one Module for each context, loaded on first use.
    def kernel(name, signature: nil, &block)
      Kernel.send(:scoped, in_module { |code| code.kernel(name, signature:) }, &block)
    end

    def global_variable(name, &)
      Buffer.send(:scoped, in_module { |code| code.global_variable(name) }, &)
    end

    # Kernels and variables taken from the program stay valid.
    def close
      super
      @lock.synchronize { @modules.shift.last.close until @modules.empty? }
    end

    private

    def own(...)
      super
      @modules = {}
      @lock = Mutex.new
    end

    # A context that was reset keeps its address, but not its modules.
    def in_module
      context = Device.current.context
      @lock.synchronize do
        yield(@modules[context] ||= Module.new(self))
      rescue ClosedError
        yield(@modules[context] = Module.new(self))
      end
    end

    def info = Native.info(:cuhitch_program_get_info, handle)

    def details = [*archs, *("cached" if cached?)]
  end
end
