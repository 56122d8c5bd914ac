# frozen_string_literal: true

module Cuhitch
  # One export of the library. A call checks its arguments. It releases the interpreter's lock
  # unless it is brief and has succeeded before: the first can be the one that loads the driver.
  class Function
    # :pointer is memory that the callee may write, :input memory that it only reads, :text a C
    # string, :address a device pointer that C holds in an integer, and :status a code.
    FFI_TYPES = { input: :pointer, text: :pointer, address: :uint64, status: :int32 }.freeze
    # Ruby compares larger integers slowly.
    LARGEST_FAST = (1 << 62) - 1
    STALLING = /alloc|create|destroy|free|load|register|reset|trim|wrap/i
    private_constant :FFI_TYPES, :LARGEST_FAST, :STALLING

    attr_reader :name, :types, :unchecked

    def initialize(name, symbol, result, parameters, brief:)
      @brief = brief
      @warm = false
      @stalls = name.match?(STALLING)
      @name = name
      @symbol = symbol
      @result = result
      @types = parameters.values
      @labels = parameters.keys.map { |parameter| "#{parameter} of #{name}" }
      @limits = @types.map { |type| [Convert::RANGES[type]&.end || -1, LARGEST_FAST].min }
      @unchecked = bind(@types.map { |type| ffi_type(type) })
    end

    # As `unchecked`, but it keeps the lock.
    def locked = @locked ||= bind(@types.map { |type| ffi_type(type) }, blocking: false)

    def warm? = @warm

    def call(*arguments) = apply(arguments)

    # Converts the arguments in place. Most are handles and sizes, which need only a comparison.
    def apply(arguments)
      unless arguments.size == @types.size
        raise ArgumentError, "wrong number of arguments for #{name} " \
                             "(given #{arguments.size}, expected #{@types.size})"
      end
      i = -1
      while (limit = @limits[i += 1])
        value = arguments[i]
        next if value.is_a?(Integer) && value >= 0 && value <= limit

        arguments[i] = convert(value, @types[i], @labels[i])
      end
      invoke(arguments)
    end

    # The same export with no checks, and with these ffi types for its parameters.
    def bind(types, blocking: true)
      address = Built.library.find_function(@symbol)
      raise LoadError, "#{Built::LIBRARY} lacks #{@symbol}: reinstall the gem" unless address

      FFI::Function.new(@result == :text ? :string : ffi_type(@result), types, address, blocking:)
    end

    private

    def invoke(arguments)
      Threads.enter unless Thread.current[:cuhitch_entered]
      return locked.call(*arguments) if @warm && Interpreter::REASONS.empty?

      result = @stalls ? Interpreter.stalling { released(arguments) } : released(arguments)
      @warm = true if @brief && succeeded?(result)
      result
    end

    def released(arguments) = @unchecked.call(*arguments)

    def succeeded?(result) = @result != :status || result.zero?

    # An Array is a callback's result and parameters.
    def ffi_type(type)
      return :pointer if type.is_a?(Array)

      type.is_a?(Class) ? type.by_value : FFI_TYPES.fetch(type, type)
    end

    def convert(value, type, what)
      case type
      when :pointer, :input, :text, Array then pointer(value, type, what)
      when :address then value.nil? ? 0 : Convert.pointer(value, what).address
      when :float, :double then Convert.instance(value, Numeric, what).to_f
      when Class then Convert.instance(value, type, what)
      else Convert.integer(value, type, what)
      end
    end

    def pointer(value, type, what)
      return value if value.nil? || value.is_a?(FFI::Pointer)
      return Convert.pointer(value, what) unless value.is_a?(String) && %i[input
                                                                           text].include?(type)

      type == :text ? value.b << "\0" : Convert.snapshot(value)
    end
  end
end
