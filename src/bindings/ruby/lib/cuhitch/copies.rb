# frozen_string_literal: true

module Cuhitch
  # A Buffer's copies. With no `stream:` each waits until it is done. With one it is only queued,
  # and the host's memory is kept alive until it is done.
  module Copies
    ASYNC = %w[write read copy fill].to_h do |verb|
      [:"cuhitch_buffer_#{verb}", :"cuhitch_buffer_#{verb}_async"]
    end.freeze
    private_constant :ASYNC

    # Copies from a String, an IO::Buffer, a Numo array or a pointer: by default, all of it.
    def write(data, offset: 0, size: nil, stream: nil)
      return copy_whole(:cuhitch_buffer_write, offset, data) if whole?(data, offset, size, stream)
      return copy_from(data, offset:, size:, stream:) if data.is_a?(Buffer)
      return write_numo(data, offset:, size:, stream:) if Elements.numo?(data)
      return write_io(data, offset:, size:, stream:) if HostMemory.io_buffer?(data)

      transfer_host(:cuhitch_buffer_write, offset, HostMemory.new(data, size, "data"), stream)
    end

    # The bytes as a binary String, by default to the end of the buffer. It always waits.
    def to_bytes(offset: 0, size: nil, stream: nil)
      size = extent(offset, size)
      HostMemory.new_string(size) { |pointer| read_now(offset, pointer, size, stream) }
    end

    # Copies to a pointer, an IO::Buffer, a Numo array or a Buffer: by default, all that it takes.
    # A String's content is replaced by #to_bytes, as IO#read would replace it. Returns the target.
    def read_into(target, offset: 0, size: nil, stream: nil)
      if whole?(target, offset, size, stream) then copy_whole(:cuhitch_buffer_read, offset, target)
      elsif target.is_a?(String) then replace(target) { to_bytes(offset:, size:, stream:) }
      elsif HostMemory.io_buffer?(target) then read_io(target, offset, size, stream)
      elsif Elements.numo?(target) then read_numo(target, offset, size, stream)
      elsif target.is_a?(Buffer)
        target.copy_from(self, source_offset: offset, size: size || target.size, stream:)
      else
        transfer_host(:cuhitch_buffer_read, offset, HostMemory.new(target, size, "target"), stream)
      end
      target
    end

    # Copies from another Buffer, by default to the end of that one.
    def copy_from(source, offset: 0, source_offset: 0, size: nil, stream: nil)
      Convert.instance(source, Buffer, "source")
      Elements.check_copy(type, source.type)
      size = source.extent(source_offset, size)
      transfer(:cuhitch_buffer_copy, [offset, source.handle, source_offset, size], stream)
    end

    def fill(byte, offset: 0, size: nil, stream: nil)
      transfer(:cuhitch_buffer_fill, [offset, byte, extent(offset, size)], stream)
    end

    protected

    # The library checks ranges too, but a String must not be allocated for one that it will refuse.
    def extent(offset, wanted)
      rest = size - Convert.integer(offset, :uint64, "offset")
      wanted = wanted.nil? ? [rest, 0].max : Convert.integer(wanted, :uint64, "size")
      return wanted if wanted <= rest

      raise RangeError, "#{wanted} bytes at offset #{offset} are not within a buffer of #{size}"
    end

    private

    # A queued copy has the bytes that the array had, so only a blocking one reads it in place.
    def write_numo(array, **keywords)
      Elements.check_copy(type, Elements.of_numo(array))
      pointer = NArrays.pointer(array, :read) unless keywords[:stream]
      write(array.empty? ? "" : pointer || array.to_binary, **keywords)
    end

    def read_numo(array, offset, size, stream)
      Elements.check_copy(Elements.of_numo(array), type)
      bytes = extent(offset, array.byte_size)
      raise ArgumentError, "a Numo array is filled whole: pass a slice" if size && size != bytes
      return if array.empty?

      pointer = NArrays.pointer(array, :write)
      return read_now(offset, pointer, bytes, stream) if pointer

      array.store(array.class.from_binary(to_bytes(offset:, size: bytes, stream:), array.shape))
    end

    def read_now(offset, pointer, size, stream)
      return Stream._using(stream) { read_and_wait(offset, pointer, size, _1) } if stream

      # The copy would wait too, but cannot be interrupted.
      Native.wait(:cuhitch_wait_for, handle) unless closed?
      Native.call(:cuhitch_buffer_read, handle, offset, pointer, size)
    end

    # A blocking copy of all that a pointer has is the usual one, and needs no conversions.
    def whole?(host, offset, size, stream)
      host.is_a?(FFI::Pointer) && stream.nil? && size.nil? && host.size_limit? &&
        offset.is_a?(Integer) && offset >= 0 && offset <= @size
    end

    def copy_whole(name, offset, host)
      status = Native.function(name).unchecked.call(@handle, offset, host, host.size)
      status == Native::OK ? self : raise(Errors.last(name, status))
    end

    # An IO::Buffer can be kept from being resized or freed only for the length of a call.
    def write_io(data, **keywords)
      return write(data.get_string, **keywords) if keywords[:stream]

      HostMemory.locking(data) { |pointer| write(pointer, **keywords) }
    end

    def read_io(target, offset, size, stream)
      raise ArgumentError, "the target is a read-only IO::Buffer" if target.readonly?

      HostMemory.locking(target) do |pointer|
        size = HostMemory.new(pointer, size, "target").size
        next read_into(pointer, offset:, size:) unless stream

        Stream._using(stream) { |queue| read_and_wait(offset, pointer, size, queue) }
      end
    end

    # Ruby hands the new bytes over without copying them.
    def replace(string)
      raise FrozenError.new("can't read into a frozen String", receiver: string) if string.frozen?

      string.replace(yield.force_encoding(string.encoding))
    end

    # No interrupt may end this early: the String would be freed under the copy.
    def read_and_wait(offset, pointer, size, stream)
      raise ArgumentError, "a read that waits cannot use a stream being captured" if
        stream.capturing?

      stream.synchronize
      Thread.handle_interrupt(Object => :never) do
        Native.call(:cuhitch_buffer_read_async, handle, offset, pointer, size, stream.handle)
      ensure
        Native.call(:cuhitch_stream_synchronize, stream.handle)
      end
    end

    def transfer_host(function, offset, host, stream)
      if stream.nil?
        Native.call(function, handle, offset, host.pointer, host.size)
      else
        Stream._using(stream) do |queue|
          Kept.for_work([host], handle, queue) do
            Native.call(ASYNC[function], handle, offset, host.pointer, host.size, queue.handle)
          end
        end
      end
      self
    end

    def transfer(function, arguments, stream)
      return tap { Native.call(function, handle, *arguments) } if stream.nil?

      Stream._using(stream) { Native.call(ASYNC[function], handle, *arguments, _1.handle) }
      self
    end
  end
end
