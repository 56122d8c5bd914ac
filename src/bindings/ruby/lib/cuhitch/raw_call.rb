# frozen_string_literal: true

module Cuhitch
  # One call of the mirror, with the arguments that plain C has no word for: a String to fill, an
  # Array for a list of pointers, and a Proc for a callback.
  class RawCall
    CHANGES_CONTEXT = /\Acu(?:Ctx(?:Create|Destroy|Detach|Pop|Push|Set)|daSetDevice)/
    # A String is passed as a copy, or as bytes that may move, so its address lasts for one call.
    KEEPS_ADDRESS = /Async|Register|Unregister|Attach|Workspace|SetPointer|UserObject|HostFunc|
                     AddCallback|Advise|Prefetch|GetDevicePointer|MemcpyNode|LinkCreate/x
    # The driver may call one at any later time, so none is ever let go.
    CALLBACKS = {}.compare_by_identity

    def initialize(function)
      @function = function
      @kept = []
      @outputs = []
    end

    def run(arguments)
      converted = arguments.zip(@function.types).map { |value, type| convert(value, type) }
      result = @function.apply(converted)
      @outputs.each do |string, memory|
        string.replace(memory.read_bytes(string.bytesize).force_encoding(string.encoding))
      end
      Threads.remember if @function.name.match?(CHANGES_CONTEXT)
      result
    end

    private

    def convert(value, type)
      return callback(value, type) if type.is_a?(Array)

      check_string if value.is_a?(String) && type != :text
      return list(value) if value.is_a?(Array) && %i[pointer input].include?(type)

      value.is_a?(String) && type == :pointer ? output(value) : value
    end

    def check_string
      return unless @function.name.match?(KEEPS_ADDRESS)

      raise TypeError, "#{@function.name} keeps the address that it is given, and a String has " \
                       "none that lasts: pass an FFI::MemoryPointer or a pinned Buffer"
    end

    def callback(value, (result, *parameters))
      Interpreter.expect_callbacks if value
      return value unless value.is_a?(Proc) || value.is_a?(Method)

      CALLBACKS[value] ||= FFI::Function.new(result, parameters, value.to_proc)
    end

    def list(values)
      check_string if values.any?(String)
      pointers = values.map do |value|
        next FFI::MemoryPointer.new(value.bytesize + 1).put_bytes(0, value) if value.is_a?(String)

        value && Convert.pointer(value, "an item of a list for #{@function.name}")
      end
      @kept << pointers
      FFI::MemoryPointer.new(:pointer, pointers.size + 1).put_array_of_pointer(0, pointers)
    end

    # The String's own bytes may be shared with another, or move while the lock is released.
    def output(string)
      raise FrozenError.new("#{@function.name} can't fill a frozen String", receiver: string) if
        string.frozen?

      FFI::MemoryPointer.new(string.bytesize + 1).put_bytes(0, string).tap do
        @outputs << [string, _1]
      end
    end
  end
  private_constant :RawCall
end
