# frozen_string_literal: true

module Cuhitch
  # Writes a launch's config, and behind it the arguments, for the library, which checks them
  # against the kernel's parameters. `held` collects what they point to.
  #
  # The extension replaces `launch`. It reads the usual values itself, and asks here for the rest.
  module Launcher
    extend self

    CONFIG_SIZE, _, config_fields = Built::Flat::STRUCTS.fetch("cuhitch_launch_config")
    STREAM_AT, FLAGS_AT = config_fields.fetch_values(:stream, :flags).map(&:first)
    ARGUMENT_SIZE = Built::Flat::STRUCTS.fetch("cuhitch_argument").first
    # A cuhitch_argument is three words: its size and kind, its value, and the size of any bytes.
    KINDS = Native.group("ARGUMENT").transform_values { (_1 << 32) | ARGUMENT_SIZE }.freeze
    FLAGS = Native::CONFIG_BARE_NUMBERS | Native::CONFIG_NO_WAIT
    NO_ATTRIBUTES = [0, 0].freeze
    LARGEST_COUNT = Convert::RANGES.fetch(:uint32).end
    ACCEPTED = "an Integer, a Float, true, false, nil, a Buffer, a Cumo array, a pointer, an " \
               "FFI::Struct or a binary String, as from pack"

    # rubocop:disable Metrics/ParameterLists

    # Gives the status.
    def launch(kernel, arguments, grid, block, shared_memory, stream, kinds)
      held = []
      count = arguments.size
      memory = FFI::MemoryPointer.new(CONFIG_SIZE + (count * ARGUMENT_SIZE))
      index = -1
      while (index += 1) < count
        put_argument(memory, CONFIG_SIZE + (index * ARGUMENT_SIZE), arguments[index], held) or
          refuse(kernel, arguments[index], index)
      end
      put_config(memory, grid, block, shared_memory, stream, kinds, held)
      enqueue(kernel.handle, memory, count, held)
    end

    private

    # These four are for the extension, which links to nothing.
    def entry = bind(blocking: false).address

    def argument_bytes(kernel, value, index, held)
      memory = FFI::MemoryPointer.new(ARGUMENT_SIZE)
      put_argument(memory, 0, value, held) or refuse(kernel, value, index)
      memory.read_bytes(ARGUMENT_SIZE)
    end

    def config_bytes(...)
      put_config(FFI::MemoryPointer.new(CONFIG_SIZE), ...).read_bytes(CONFIG_SIZE)
    end

    def enqueue_bytes(kernel, bytes, count, held, must_wait)
      memory = copy_of(bytes)
      must_wait ? enqueue_waiting(kernel, memory, count) : enqueue(kernel, memory, count, held)
    end

    def enqueue(kernel, memory, count, held)
      return enqueue_at_once(kernel, memory, count) unless held.any?(NArrays::Loan)

      NArrays.lending(held.grep(NArrays::Loan)) { enqueue_at_once(kernel, memory, count) }
    end

    # Keeps the interpreter's lock, unless the library says that the launch might wait.
    def enqueue_at_once(kernel, memory, count)
      return enqueue_waiting(kernel, memory, count) unless Interpreter::REASONS.empty?

      @at_once ||= bind(blocking: false)
      status = @at_once.call(kernel, memory, memory.address + CONFIG_SIZE, count)
      status == Native::ERROR_WOULD_BLOCK ? enqueue_waiting(kernel, memory, count) : status
    end

    def enqueue_waiting(kernel, memory, count)
      memory.put_uint64(FLAGS_AT, memory.get_uint64(FLAGS_AT) & ~Native::CONFIG_NO_WAIT)
      Threads.enter unless Thread.current[:cuhitch_entered]
      (@waiting ||= bind(blocking: true)).call(kernel, memory, memory.address + CONFIG_SIZE, count)
    end

    def bind(blocking:)
      Native.function(:cuhitch_kernel_launch).bind(%i[uint64 pointer uint64 uint64], blocking:)
    end

    # Gives nil for a value that is no argument.
    def put_argument(memory, at, value, held)
      case value
      when Buffer then put(memory, at, :array, value._array)
      when Float then memory.put_uint64(at, KINDS[:float]).put_float64(at + 8, value)
      when Integer then put_integer(memory, at, value)
      when true, false then put(memory, at, :bool, value ? 1 : 0)
      when nil then put(memory, at, :pointer, 0)
      else put_object(memory, at, value, held)
      end
    end

    def put(memory, at, kind, word) = memory.put_uint64(at, KINDS[kind]).put_uint64(at + 8, word)

    def put_integer(memory, at, value)
      return memory.put_uint64(at, KINDS[:signed]).put_int64(at + 8, value) if value.bit_length < 64

      put(memory, at, :unsigned, value) if value.positive? && value.bit_length == 64
    end

    # Text is refused, since "1024" has the size of an int.
    def put_object(memory, at, value, held)
      case value
      when String then put_bytes(memory, at, value, held) if value.encoding == Encoding::BINARY
      when FFI::Struct then put_bytes(memory, at, value.to_ptr.read_bytes(value.size), held)
      when Resource then nil
      else NArrays.cumo?(value) ? put_loan(memory, at, value, held) : put_pointer(memory, at, value)
      end
    end

    def put_pointer(memory, at, value)
      return unless Convert.pointer?(value)

      put(memory, at, :pointer, Convert.pointer(value, "a pointer").address)
    end

    def put_loan(memory, at, array, held)
      put(memory, at, :array, (held << NArrays.loan(array)).last.struct.to_ptr.address)
    end

    def put_bytes(memory, at, bytes, held)
      held << copy_of(bytes)
      put(memory, at, :bytes, held.last.address).put_uint64(at + 16, bytes.bytesize)
    end

    def copy_of(bytes) = FFI::MemoryPointer.new(bytes.bytesize + 1).put_bytes(0, bytes)

    def refuse(kernel, value, index)
      what = "argument #{index + 1} of #{kernel.name}"
      raise RangeError, "#{what} does not fit in 64 bits: #{value}" if value.is_a?(Integer)

      Convert.refuse(value, what, ACCEPTED)
    end

    # The members of a cuhitch_launch_config have 32 bits before its stream, and 64 from there on.
    def put_config(memory, grid, block, shared_memory, stream, kinds, held)
      shape = add_dimensions(add_dimensions([CONFIG_SIZE], grid, "grid"), block, "block")
      memory.put_array_of_uint32(0, shape << count(shared_memory, "shared_memory"))
      list, size = kinds ? attributes(*kinds, held) : NO_ATTRIBUTES
      is_native = stream && !stream.is_a?(Stream)
      flags = is_native ? FLAGS | Native::CONFIG_NATIVE_STREAM : FLAGS
      queue = is_native ? Stream._native(stream).address : (stream || Stream.default).handle
      memory.put_array_of_uint64(STREAM_AT, [queue, list, size, flags, Kept::KEEPER])
    end

    # rubocop:enable Metrics/ParameterLists

    # Their address and their number.
    def attributes(cluster, cooperative, dependent, held)
      rows = { cluster: cluster && add_dimensions([], cluster, "cluster"),
               cooperative: cooperative && [1, 0, 0], dependent: dependent && [1, 0, 0] }
      bytes = rows.filter_map { |name, values| attribute(name, values) if values }
      [(held << copy_of(bytes.join)).last.address, bytes.size]
    end

    def attribute(name, values)
      row = Native.struct("cuhitch_launch_attribute")
      row[:id] = Native.group("LAUNCH").fetch(name)
      row[:values].to_ptr.write_array_of_uint64(values)
      row.to_ptr.read_bytes(row.size)
    end

    def add_dimensions(values, given, what)
      return values << count(given, what) << 1 << 1 unless given.is_a?(Array)
      raise ArgumentError, "#{what} must have 1 to 3 numbers, not #{given.size}" unless
        given.size.between?(1, 3)

      values.concat(Array.new(3) { |axis| count(given.fetch(axis, 1), what) })
    end

    # A whole number of any class counts.
    def count(value, what)
      return value if value.is_a?(Integer) && value >= 0 && value <= LARGEST_COUNT

      whole = value.is_a?(Numeric) && value.finite? && value == value.to_i
      Convert.integer(whole ? value.to_i : value, :uint32, what)
    end
  end
end
