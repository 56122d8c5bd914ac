# frozen_string_literal: true

module Cuhitch
  # A launch's config and arguments in native memory, which is reused from launch to launch.
  #
  # A loop that dispatches on each argument costs more than all the rest of Ruby's part in a launch.
  # So each shape of argument list gets a subclass whose #launch is that loop unrolled: it checks
  # that the arguments have its shape, and stores only their values. The library does the checking
  # against the kernel's parameters.
  class Launcher
    # `test` recognises an argument `%<a>s`, and `store` is the method and the value that write it.
    Shape = Struct.new(:kind, :test, :store)
    ELEMENT_AT, BUFFER_AT = %i[element_type buffer].map do |field|
      Built::Flat::STRUCTS.fetch("cuhitch_array").last.fetch(field).first
    end
    SHAPES = {
      buffer: Shape.new(:ARRAY, "Buffer === %<a>s",
                        "put_int32(%<array>d + #{ELEMENT_AT}, %<a>s._element)" \
                        ".put_uint64(%<array>d + #{BUFFER_AT}, %<a>s.handle)"),
      float: Shape.new(:FLOAT, "Float === %<a>s", "put_float64(%<at>d, %<a>s)"),
      signed: Shape.new(:SIGNED, "Integer === %<a>s && %<a>s.bit_length < 64",
                        "put_int64(%<at>d, %<a>s)"),
      unsigned: Shape.new(:UNSIGNED, "shape_of(%<a>s) == :unsigned", "put_uint64(%<at>d, %<a>s)"),
      bool: Shape.new(:BOOL, "(true == %<a>s || false == %<a>s)",
                      "put_uint64(%<at>d, %<a>s ? 1 : 0)"),
      pointer: Shape.new(:POINTER, "(FFI::Pointer === %<a>s || shape_of(%<a>s) == :pointer)",
                         "put_uint64(%<at>d, address_of(%<a>s))"),
      bytes: Shape.new(:BYTES, "shape_of(%<a>s) == :bytes",
                       "put_array_of_uint64(%<at>d, bytes_of(%<a>s, %<index>d))")
    }.freeze

    @subclasses = {}

    class << self
      # A launcher for arguments like these.
      def for(kernel, arguments)
        shapes = arguments.each_with_index.map do |argument, index|
          shape_of(argument) || refuse(argument, "argument #{index + 1} of #{kernel.name}")
        end
        (@subclasses[shapes] ||= specialise(shapes)).new(kernel, shapes)
      end

      def shape_of(argument)
        case argument
        when Buffer then :buffer
        when Float then :float
        when Integer then integer_shape(argument)
        when true, false then :bool
        when String, FFI::Struct then bytes_shape(argument)
        when Resource then nil
        else :pointer if argument.nil? || Convert.pointer?(argument)
        end
      end

      def config = Native::DECLARATIONS.struct("cuhitch_launch_config")

      def argument = Native::DECLARATIONS.struct("cuhitch_argument")

      def offset(index, field) = config.size + (index * argument.size) + argument.offset_of(field)

      def array = Native::DECLARATIONS.struct("cuhitch_array")

      # Each argument has room for a cuhitch_array, behind all the arguments.
      def array_offset(index, count) = offset(count, :struct_size) + (index * array.size)

      private

      def integer_shape(integer)
        return :signed if integer.bit_length < 64

        :unsigned if integer.positive? && integer.bit_length == 64
      end

      # Text is refused, since "1024" has the size of an int.
      def bytes_shape(data) = (:bytes if !data.is_a?(String) || data.encoding == Encoding::BINARY)

      def refuse(argument, what)
        raise RangeError, "#{what} does not fit in 64 bits: #{argument}" if argument.is_a?(Integer)

        Convert.refuse(argument, what, "an Integer, a Float, true, false, nil, a Buffer, a " \
                                       "pointer, an FFI::Struct or a binary String, as from pack")
      end

      def specialise(shapes)
        tests, stores = %i[test store].map do |part|
          shapes.each_with_index.map do |shape, index|
            format(SHAPES[shape][part], a: "a#{index}", index:, at: offset(index, :value),
                                        array: array_offset(index, shapes.size))
          end
        end
        Class.new(self).tap do |subclass|
          attach(subclass)
          subclass.class_eval(launch_method(tests, stores), __FILE__, __LINE__)
        end
      end

      # An attached method is faster than FFI::Function#call, and an integer than a pointer.
      def attach(subclass)
        entry = ::Module.new
        { "enqueue" => true, "enqueue_at_once" => false }.each do |name, blocking|
          Native.function(:cuhitch_kernel_launch).bind([:uint64] * 4, blocking:).attach(entry, name)
        end
        subclass.include(entry)
      end

      # The method returns the launch's status, or nil if the arguments have another shape.
      def launch_method(tests, stores)
        <<~RUBY
          def launch(arguments, grid, block, shared_memory, stream, kinds)
            #{Array.new(tests.size) { |i| "a#{i}, " }.join}_ = arguments
            return unless #{["arguments.size == #{tests.size}", *tests].join(" && ")}

            unless @grid == grid && @block == block && @shared_memory == shared_memory
              configure(grid, block, shared_memory)
            end
            choose_kinds(kinds) if kinds || @kinds
            choose_stream(stream) unless Stream === stream ? @stream == stream.handle : stream.nil? && @stream.nil?
            #{stores.map { |store| "@memory.#{store}" }.join("\n")}
            return enqueue_waiting(#{tests.size}) unless Interpreter::REASONS.empty?

            status = enqueue_at_once(@kernel, @config_address, @arguments_address, #{tests.size})
            status == #{Native::ERROR_WOULD_BLOCK} ? enqueue_waiting(#{tests.size}) : status
          end
        RUBY
      end
    end

    def initialize(kernel, shapes)
      @kernel = kernel.handle
      @memory = FFI::MemoryPointer.new(Launcher.array_offset(shapes.size, shapes.size))
      @config = Launcher.config.new(@memory)
      @config_address = @memory.address
      @arguments_address = @config_address + (@config[:struct_size] = @config.size)
      @grid = @block = @shared_memory = @stream = Object.new
      @copies = []
      shapes.each_with_index { |shape, index| describe(index, SHAPES[shape], shapes.size) }
    end

    private

    def describe(index, shape, count)
      array = Launcher.array_offset(index, count)
      @memory.put_uint32(Launcher.offset(index, :struct_size), Launcher.argument.size)
      @memory.put_int32(Launcher.offset(index, :kind), Native.const_get("ARGUMENT_#{shape.kind}"))
      @memory.put_uint64(Launcher.offset(index, :value), @memory.address + array)
      @memory.put_uint32(array, Launcher.array.size)
    end

    # Without the interpreter's lock. The library says when that is needed.
    def enqueue_waiting(count)
      @config[:flags] &= ~Native::CONFIG_NO_WAIT
      Threads.enter unless Thread.current[:cuhitch_entered]
      status = enqueue(@kernel, @config_address, @arguments_address, count)
      @config[:flags] |= Native::CONFIG_NO_WAIT
      status
    end

    def choose_stream(stream)
      @stream = stream.is_a?(Stream) ? stream.handle : stream && Object.new
      is_native = stream && !stream.is_a?(Stream)
      @config[:stream] = is_native ? Stream._native(stream).address : @stream || 0
      @config[:flags] = Native::CONFIG_BARE_NUMBERS | Native::CONFIG_NO_WAIT |
                        (is_native ? Native::CONFIG_NATIVE_STREAM : 0)
    end

    def configure(grid, block, shared_memory)
      @memory.put_array_of_uint32(@config.offset_of(:grid), dimensions(grid, "grid"))
      @memory.put_array_of_uint32(@config.offset_of(:block), dimensions(block, "block"))
      @config[:shared_memory] = count(shared_memory, "shared_memory")
      @grid = grid.dup
      @block = block.dup
      @shared_memory = shared_memory
    end

    def choose_kinds(kinds)
      cluster, cooperative, dependent = kinds
      rows = { cluster: cluster && dimensions(cluster, "cluster"),
               cooperative: cooperative && [1, 0, 0], dependent: dependent && [1, 0, 0] }
      bytes = rows.filter_map { |name, values| attribute(name, values) if values }
      @kinds = kinds && FFI::MemoryPointer.new(bytes.join.bytesize).put_bytes(0, bytes.join)
      @config[:attributes] = @kinds
      @config[:attribute_count] = bytes.size
    end

    def attribute(name, values)
      row = Native.struct("cuhitch_launch_attribute")
      row[:id] = Native.group("LAUNCH").fetch(name)
      row[:values].to_ptr.write_array_of_uint64(values)
      row.to_ptr.read_bytes(row.size)
    end

    def dimensions(value, what)
      return [count(value, what), 1, 1] unless value.is_a?(Array)
      raise ArgumentError, "#{what} must have 1 to 3 numbers, not #{value.size}" unless
        value.size.between?(1, 3)

      Array.new(3) { |axis| count(value.fetch(axis, 1), what) }
    end

    # #launch cannot tell 4.0 from the 4 of the launch before, so a whole number always counts.
    def count(value, what)
      whole = value.is_a?(Numeric) && value.finite? && value == value.to_i
      Convert.integer(whole ? value.to_i : value, :uint32, what)
    end

    def shape_of(argument) = Launcher.shape_of(argument)

    def address_of(pointer) = pointer.nil? ? 0 : Convert.pointer(pointer, "a pointer").address

    # The value and the size of a cuhitch_argument, which lie side by side.
    def bytes_of(argument, index)
      bytes = argument.is_a?(String) ? argument : argument.to_ptr.read_bytes(argument.size)
      @copies[index] = FFI::MemoryPointer.new(bytes.bytesize + 1).put_bytes(0, bytes)
      [@copies[index].address, bytes.bytesize]
    end
  end
end
