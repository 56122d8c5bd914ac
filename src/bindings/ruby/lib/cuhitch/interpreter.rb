# frozen_string_literal: true

module Cuhitch
  # The interpreter's lock and its collector.
  #
  # Beside a busy thread, getting the lock back takes a tenth of a second. So a call that cannot
  # block keeps it, unless there is a reason in REASONS why any call might.
  module Interpreter
    REASONS = [] # rubocop:disable Style/MutableConstant
    @functions = {}

    class << self
      # For a call that may free memory or load code. Other threads' calls wait in the driver then.
      def stalling
        REASONS << :stalling
        yield
      ensure
        REASONS.delete_at(REASONS.index(:stalling) || REASONS.size)
      end

      # From now on, any work in a queue may be waiting for the lock.
      def expect_callbacks = (REASONS << :callbacks unless REASONS.include?(:callbacks))

      # The collector runs sooner for memory that it is told of.
      def count_memory(size) = function("rb_gc_adjust_memory_usage", :void, [:ssize_t])&.call(size)

      # A function of Ruby's own C API or of a library that it has loaded, or nil.
      def function(name, result, parameters)
        @functions.fetch(name) do
          address = library.find_function(name)
          @functions[name] = address && FFI::Function.new(result, parameters, address)
        end
      end

      # The result of a C function of one word, or nil if it raises.
      def protect(callee, word)
        failed = FFI::MemoryPointer.new(:int)
        former = function("rb_errinfo", :size_t, []).call
        result = function("rb_protect", :size_t, %i[pointer size_t pointer])
                 .call(callee, word, failed)
        return result if failed.read_int.zero?

        function("rb_set_errinfo", :void, [:size_t]).call(former)
        nil
      end

      private

      def library
        name = ("#{RbConfig::CONFIG["RUBY_SO_NAME"]}.dll" if FFI::Platform.windows?)
        @library ||= FFI::DynamicLibrary.open(name, FFI::DynamicLibrary::RTLD_LAZY)
      end
    end
  end
end
