# frozen_string_literal: true

module Cuhitch
  # A checked range of the host's memory, and the objects that keep it in place.
  class HostMemory
    # A shorter String may lie inside its object, which a compacting collector moves.
    LARGEST_MOVABLE = 1024

    # A binary String that the block fills through a pointer. Nothing else refers to the String
    # before that, so it is neither shared nor resized meanwhile.
    def self.new_string(size, &)
      return FFI::MemoryPointer.new(size + 1).tap(&).read_bytes(size) if size <= LARGEST_MOVABLE

      string = "\0".b * size
      yield FFI::Pointer.new([string].pack("p").unpack1("J"))
      string
    end

    def self.io_buffer?(object) = object.is_a?(IO::Buffer)

    # Yields a pointer to an IO::Buffer, whose address Ruby tells only in its description.
    def self.locking(buffer)
      raise ArgumentError, "the IO::Buffer is a slice of one that is gone" unless buffer.valid?

      pointer = FFI::Pointer.new(Integer(buffer.to_s[/0x\h+(?=\+)/])).slice(0, buffer.size)
      return yield pointer if buffer.locked?

      # Before Ruby 3.3, an exception would leave it locked.
      failure = nil
      result = buffer.locked do
        yield pointer
      rescue StandardError => e
        failure = e
      end
      failure ? raise(failure) : result
    end

    # A String or an FFI::Pointer, for an :input parameter.
    attr_reader :pointer
    attr_reader :size

    # `size` may be nil if the object knows its own.
    def initialize(object, size, what)
      if object.is_a?(Array)
        raise TypeError,
              %(#{what} is an Array: use Buffer.from_array, or pack it)
      end

      if object.is_a?(String)
        bytes = Convert.snapshot(object)
        @pointer = bytes.bytesize > LARGEST_MOVABLE ? bytes : fixed(bytes)
        @size = checked(size, bytes.bytesize, what)
      else
        @object = object
        @pointer = Convert.pointer(object, what)
        @size = checked(size, capacity, what)
      end
    end

    private

    def fixed(bytes) = FFI::MemoryPointer.new(bytes.bytesize + 1).put_bytes(0, bytes)

    def capacity = (@pointer.size if @pointer.size_limit?)

    def checked(size, capacity, what)
      raise ArgumentError, "the size of #{what} is not known: give `size:`" unless size || capacity
      return capacity if size.nil?
      return size if Convert.integer(size, :uint64, "size") <= (capacity || size)

      raise RangeError, "#{what} has #{capacity} bytes, fewer than the #{size} asked for"
    end
  end
end
