# frozen_string_literal: true

module Cuhitch
  # A function that runs on the device.
  class Kernel < Resource
    DESTROY = :cuhitch_kernel_destroy
    KINDS = Native.group("PARAMETER").invert.freeze
    private_constant :DESTROY, :KINDS
    private_class_method :new

    Parameter = Struct.new(:kind, :size, :offset) # rubocop:disable Lint/StructNewOverride
    Suggestion = Struct.new(:block_size, :min_grid_size)

    attr_reader :name

    private_class_method def self.parameter_of(info)
      Parameter.new(KINDS.fetch(info[:kind]), info[:size], info[:offset]).freeze
    end

    # Queues a launch. The kernel's parameters decide how each argument is converted, and nothing is
    # launched if one does not fit. `grid` and `block` are a number, or an Array of up to three.
    # `cluster:` groups the blocks, `cooperative:` runs them all at once, and `dependent:` lets the
    # kernel start before the one ahead of it has ended.
    def call(*arguments, grid:, block:, shared_memory: 0, stream: nil,
             cluster: nil, cooperative: false, dependent: false)
      kinds = ([cluster, cooperative, dependent] if cluster || cooperative || dependent)
      status = Launcher.launch(self, arguments, grid, block, shared_memory, stream, kinds)
      raise Errors.last(:cuhitch_kernel_launch, status) if status != 0

      self
    end

    # Nil if neither the image nor the driver tells.
    def parameters
      count = Native.get(:int32, :cuhitch_kernel_get_parameter_count, handle)
      Array.new(count) { |index| parameter(index) } unless count.negative?
    end

    # An attribute by its name, such as :registers, or by NVIDIA's number.
    def attribute(name)
      Native.get(:int32, :cuhitch_kernel_get_attribute, handle, Native.attribute("KERNEL", name))
    end

    def set_attribute(name, value)
      Native.call(:cuhitch_kernel_set_attribute, handle, Native.attribute("KERNEL", name), value)
    end

    # The block size that fills the device best, and the least number of such blocks that does.
    def suggest_block_size(shared_memory: 0)
      block = FFI::MemoryPointer.new(:uint32)
      grid = Native.get(:uint32, :cuhitch_kernel_suggest_block_size, handle, shared_memory, block)
      Suggestion.new(block.read_uint32, grid).freeze
    end

    # The function as NVIDIA's driver knows it.
    def to_ptr = native_pointer(:cuhitch_kernel_get_native)

    def native = to_ptr.address

    private

    def own(function, module_handle, name, signature)
      super
      @name = name
    end

    def parameter_info(index)
      Native.struct("cuhitch_parameter_info")
            .tap { |info| Native.call(:cuhitch_kernel_get_parameter_info, handle, index, info) }
    end

    def parameter(index) = Kernel.send(:parameter_of, parameter_info(index))

    def details
      list = parameters&.map { |parameter| "#{parameter.kind}:#{parameter.size}" }
      ["#{name}(#{list&.join(", ") || "?"})"]
    end
  end
end
