# frozen_string_literal: true

module Cuhitch
  # Memory for buffers that are allocated and freed in the order of a stream's work.
  class MemoryPool < Resource
    DESTROY = :cuhitch_pool_destroy
    # Collecting a device's current pool would silently make the default one current again.
    CURRENT = {} # rubocop:disable Style/MutableConstant
    private_constant :DESTROY, :CURRENT

    def initialize(device = Device.current)
      super()
      own(:cuhitch_pool_create, device.is_a?(Device) ? device.index : device)
    end

    def device = Device.new(@device_index)

    def allocate(size, stream: nil, &block) = Buffer.new(size, stream:, pool: self, &block)

    # An attribute by its name, such as :release_threshold or :used_current.
    def attribute(name)
      Native.get(:uint64, :cuhitch_pool_get_attribute, handle, Native.attribute("POOL", name))
    end

    def set_attribute(name, value)
      Native.call(:cuhitch_pool_set_attribute, handle, Native.attribute("POOL", name), value)
    end

    def attributes = Native.group("POOL").transform_values { |number| attribute(number) }

    # Makes this the pool of its device for the whole process: until it is closed or, with a block,
    # for that block.
    def make_current
      former = [CURRENT[@device_index], current_native] if block_given?
      Native.call(:cuhitch_pool_set_current, handle)
      CURRENT[@device_index] = self
      block_given? ? yield(self) : self
    ensure
      restore(*former) if former
    end

    # Gives unused memory back to the device, down to `keep_size` bytes.
    def trim(keep_size = 0)
      Native.call(:cuhitch_pool_trim, handle, keep_size)
      self
    end

    # The pool as NVIDIA's libraries know it.
    def to_ptr = native_pointer(:cuhitch_pool_get_native)

    def native = to_ptr.address

    private

    def own(function, device_index)
      super
      @device_index = device_index
    end

    def current_native
      FFI::MemoryPointer.new(:pointer).tap { Native.driver(:cuDeviceGetMemPool, _1, @device_index) }
                        .read_pointer
    end

    def restore(pool, native)
      CURRENT[@device_index] = pool
      if pool&.closed?
        return device.default_pool do
                 Native.call(:cuhitch_pool_set_current, _1.handle)
               end
      end

      Native.driver(:cuDeviceSetMemPool, @device_index, native)
    end

    def details = ["device=#{@device_index}", "used=#{attribute(:used_current)}"]
  end
end
