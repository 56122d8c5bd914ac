# frozen_string_literal: true

module Cuhitch
  # A GPU. It is only an index, so there is nothing to close.
  class Device
    Memory = Struct.new(:free, :total)

    SWITCHES = /\A(?:integrated|ecc_enabled|supports_\w+)\z/
    private_constant :SWITCHES

    class << self
      # Raises NotAvailableError, which says why, if there is no driver or no device.
      def count = Native.get(:int32, :cuhitch_device_count)

      def all = Array.new(count) { |index| new(index) }

      def current = new(Native.get(:int32, :cuhitch_device_get_current))
    end

    attr_reader :index

    def initialize(index = 0)
      count = self.class.count
      @index = Convert.integer(index, :int32, "index")
      return if (0...count).cover?(index)

      raise RangeError, "there is no device #{index}: choose from 0 to #{count - 1}"
    end

    # Makes this the device of the thread, and so of all its fibers. With a block, the thread gets
    # its former context back afterwards.
    def make_current
      former = thread_context if block_given?
      Native.call(:cuhitch_device_set_current, index)
      Threads.remember
      block_given? ? yield(self) : self
    ensure
      Native.driver(:cuCtxSetCurrent, former) || Threads.remember if former
    end

    # The address of the context in which new objects are made: the thread's if that is on this
    # device, and otherwise the primary one.
    def context = Native.get(:pointer, :cuhitch_device_get_context, index).address

    def name = info[:name]

    # [major, minor]
    def compute_capability = info.values_at(:compute_major, :compute_minor)

    def total_memory = info[:total_memory]

    # The fields of cuhitch_device_info.
    def info
      struct = Native.info(:cuhitch_device_get_info, index)
      (struct.members - [:struct_size]).to_h { |field| [field, plain(field, struct[field])] }
    end

    # Any attribute, by NVIDIA's number.
    def attribute(number) = Native.get(:int32, :cuhitch_device_get_attribute, index, number)

    # The flags of the primary context, such as :schedule_blocking_sync and :map_host.
    def flags
      bits = Native.get(:uint32, :cuhitch_device_get_flags, index)
      Native.group("DEVICE").select { |_, bit| bits.anybits?(bit) }.keys
    end

    def flags=(flags)
      Native.call(:cuhitch_device_set_flags, index, Native.bits("DEVICE", flags, "flag"))
    end

    def memory
      free = FFI::MemoryPointer.new(:uint64)
      total = Native.get(:uint64, :cuhitch_device_get_memory, index, free)
      Memory.new(free.read_uint64, total).freeze
    end

    # The bytes of collected buffers that are kept for reuse, or are not yet safe to free.
    def held_memory = Native.get(:uint64, :cuhitch_device_get_held_memory, index)

    # Gives the held memory back, and waits for the work that may be using it.
    def trim
      Finalizers.catch_up
      Native.call(:cuhitch_device_trim, index)
      Kept.collect
      self
    end

    def synchronize
      Native.wait(:cuhitch_wait_for_device, index)
      self
    end

    # Frees everything on the device, other libraries' objects too. It is refused while a
    # Buffer#host_pointer lives, since using that would crash.
    def reset
      begin
        Native.call(:cuhitch_device_reset, index)
      rescue Error => e
        raise unless e.name == "CUHITCH_ERROR_INVALID_STATE"

        Kept.collect_garbage
        Native.call(:cuhitch_device_reset, index)
      end
      Kept.collect
      self
    end

    def can_access_peer?(peer)
      Native.get(:int32, :cuhitch_device_can_access_peer, index, index_of(peer)) == 1
    end

    def set_peer_access(peer, enabled)
      Native.call(:cuhitch_device_set_peer_access, index, index_of(peer), enabled ? 1 : 0)
    end

    def default_pool(&) = MemoryPool._create(:cuhitch_pool_get_default, index, &)

    def to_i = index

    def ==(other) = other.is_a?(Device) && other.index == index
    alias eql? ==

    def hash = [Device, index].hash

    def inspect
      "#<#{self.class} #{index} #{name.inspect} sm_#{compute_capability.join}>"
    rescue Error => e
      "#<#{self.class} #{index} #{e.name}>"
    end
    alias to_s inspect

    private

    # Unlike #context, this is null in a thread that has none, and creates none.
    def thread_context
      self.class.count # A forked child must hear why it cannot use the device.
      FFI::MemoryPointer.new(:pointer).tap do |out|
        Native.driver(:cuCtxGetCurrent, out)
      end.read_pointer
    end

    def index_of(device) = device.is_a?(Device) ? device.index : device

    def plain(field, value)
      case field
      when :name then Convert.utf8(value.to_s)
      when :uuid then value.to_a.pack("C*").unpack("H8H4H4H4H12").join("-")
      when SWITCHES then value == 1
      else value.is_a?(Integer) ? value : value.to_a
      end
    end
  end
end
