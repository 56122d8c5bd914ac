# frozen_string_literal: true

module Cuhitch
  # Memory that a device can reach. It knows its size, and every copy is checked against that.
  class Buffer < Resource
    include Copies

    DESTROY = :cuhitch_buffer_destroy
    KINDS = Native.group("MEMORY").invert.freeze
    # Ruby collects after every 16 to 32 MB of its own. A device has far more room than that.
    DEVICE_BYTES_PER_WEIGHT = 32
    NOT_FROM_A_POOL = "only a buffer that was allocated with a stream or a pool can be closed on " \
                      "a stream: call close without one"
    private_constant :DESTROY, :KINDS, :DEVICE_BYTES_PER_WEIGHT, :NOT_FROM_A_POOL

    class << self
      # Memory that moves between host and device on demand.
      def managed(size, &) = _create(:cuhitch_buffer_create, Native::MEMORY_MANAGED, size, 0, &)

      # Host memory that is locked in place, which makes copies fast and truly asynchronous.
      def pinned(size, portable: false, mapped: false, write_combined: false, &block)
        flags = Native.flags("PINNED", portable:, mapped:, write_combined:)
        _create(:cuhitch_buffer_create, Native::MEMORY_PINNED, size, flags, &block)
      end

      # Pins existing host memory until the buffer is closed, and keeps it alive that long.
      def register(host, size = nil, portable: false, mapped: false, &block)
        memory = HostMemory.new(Convert.pointer(host, "host"), size, "host")
        flags = Native.flags("PINNED", portable:, mapped:)
        _create(:cuhitch_buffer_register, memory.pointer, memory.size, flags,
                kept: [host, memory], &block)
      end

      # Device memory with a copy of a String, an IO::Buffer, a Numo array, whose type and shape it
      # takes, or of what a pointer points to.
      def from_host(data, size: nil, stream: nil, type: nil, &block)
        if Elements.numo?(data)
          its_type = Elements.of_numo(data)
          Elements.check_copy(type ||= its_type, its_type)
          shape = data.shape unless size || type != its_type
          size ||= data.byte_size
        end
        size ||= HostMemory.io_buffer?(data) ? data.size : HostMemory.new(data, nil, "data").size
        scoped(new(size, type:, shape:).write(data, size:, stream:), &block)
      end

      # Device memory with these numbers as elements of a type such as :float32.
      def from_array(values, type, stream: nil, &block)
        from_host(Elements.pack(values, type), stream:, type:, &block)
      end

      # Another library's device, managed or pinned memory. It keeps `foreign` alive.
      def wrap(foreign, size = nil, &)
        memory = HostMemory.new(Convert.pointer(foreign, "the memory"), size, "the memory")
        _create(:cuhitch_buffer_wrap, memory.pointer, memory.size, kept: [foreign, memory], &)
      end
    end

    # The size in bytes.
    attr_reader :size
    # :device, :managed or :pinned.
    attr_reader :kind
    # That of its elements, such as :float32, which a launch checks; or nil for plain bytes.
    attr_reader :type
    # The extents that an mdspan receives, in C order; nil if it is flat.
    attr_reader :shape
    # For the gem's own use: the address of the cuhitch_array that a launch passes.
    attr_reader :_array

    # Device memory, whose content is undefined. With a stream or a pool it is allocated in the
    # order of the stream's work.
    def initialize(size, stream: nil, pool: nil, type: nil, shape: nil)
      super()
      Elements.require_whole(type, Convert.integer(size, :uint64, "size")) if type
      form = { type:, shape: shape && Elements.fit_shape(shape, type, size) }
      if stream || pool
        source = pool.nil? ? 0 : Convert.instance(pool, MemoryPool, "pool").handle
        Stream._using(stream) { own(:cuhitch_buffer_create_async, source, size, _1.handle, **form) }
      else
        own(:cuhitch_buffer_create, Native::MEMORY_DEVICE, size, 0, **form)
      end
    end

    def device = Device.new(@device_index)

    # The address that a kernel uses or, if it has none, that the host does.
    def address = info.then { |it| it[:device_address].address.nonzero? || it[:host_address].to_i }

    # #address as a pointer. It keeps the buffer from being collected, and must not be used once
    # that is closed.
    def to_ptr = bounded(address)

    # A pointer through which Ruby reads and writes managed or pinned memory in place. That memory
    # stays for as long as the pointer does, even after #close, and the device cannot be reset.
    def host_pointer
      host = info[:host_address].address
      return bounded(host, Buffer._create(:cuhitch_buffer_lend, handle)) unless kind == :device

      raise TypeError, "the host cannot reach device memory: copy it with to_bytes or read_into"
    end

    # A part of this buffer, by default of the same type if it holds whole elements. It keeps this
    # one alive, and closing this one ends it.
    def view(offset, size = nil, type: nil, shape: nil, &block)
      size = extent(offset, size)
      Elements.require_whole(type, offset, size) if type
      type ||= @type if @type && ((offset | size) % Elements.fetch(@type).bytes).zero?
      shape &&= Elements.fit_shape(shape, type, size)
      Buffer._create(:cuhitch_buffer_view, handle, offset, size, whole:, type:, shape:, &block)
    end

    # The elements as numbers. It waits, as #to_bytes does.
    def to_a(stream: nil)
      directive = Elements.word_for(type, :directive, "String#unpack")
      to_bytes(stream:).unpack("#{directive}*")
    end

    # The elements as a Numo array, by default a flat one. Numo must have been required.
    def to_numo(shape = nil, stream: nil)
      numo = ::Numo.const_get(Elements.word_for(type, :numo, "Numo"))
      # Numo reshapes no empty array.
      return numo.new(shape) if size.zero? && Array(shape).include?(0)

      array = read_into(numo.new(size / Elements.fetch(type).bytes), stream:)
      shape ? array.reshape!(*shape) : array
    end

    # Waits for queued work and frees the memory. One that was allocated with a stream can instead
    # be freed in the order of a stream's work, without waiting.
    def close(stream: nil)
      return super() if stream.nil? || closed?

      Stream._using(stream) do |queue|
        status = Native.function(:cuhitch_buffer_destroy_async).call(handle, queue.handle)
        raise ArgumentError, NOT_FROM_A_POOL if status == Native::ERROR_INVALID_ARGUMENT
        raise Errors.plain(:cuhitch_buffer_destroy_async, status) unless status.zero?
      end
      @ownership.forget
      nil
    end

    private

    def own(function, *arguments, whole: nil, type: nil, shape: nil, **keywords)
      super(function, *arguments, **keywords)
      @whole = whole
      @type = type
      @shape = shape
      @array = as_array
      @_array = @array.to_ptr.address
      describe
      return if whole || %i[cuhitch_module_get_global cuhitch_buffer_lend].include?(function)

      @ownership.weigh(kind == :device ? size / DEVICE_BYTES_PER_WEIGHT : size)
    end

    def as_array
      array = Native.struct("cuhitch_array")
      array[:element_type] = Native.group("ELEMENT").fetch(type) if type
      array[:buffer] = handle
      return array unless shape&.any?

      array[:rank] = shape.size
      array[:shape] = @extents = FFI::MemoryPointer.new(:int64, shape.size)
      @extents.write_array_of_int64(shape)
      array
    end

    def describe
      facts = Native.struct("cuhitch_buffer_info")
      # Memory whose address has been given out is not reused.
      Native.call(:cuhitch_buffer_describe, handle, facts.to_ptr)
      @size = facts[:size]
      @kind = KINDS.fetch(facts[:kind])
      @device_index = facts[:device]
    end

    # The buffer that owns the memory.
    def whole = @whole || self

    def info = Native.info(:cuhitch_buffer_get_info, handle)

    def bounded(address, owner = self)
      Convert.tied(FFI::Pointer.new(address).slice(0, size), owner)
    end

    # No address: memory whose address has been given out is not reused.
    def details
      describe
      [kind, *type, "size=#{size}", "device=#{@device_index}"]
    end
  end
end
