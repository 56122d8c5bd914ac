# frozen_string_literal: true

module Cuhitch
  # The driver keeps the current context with the system's thread. Ruby gives a dead thread's to the
  # next one, and with M:N threads moves a thread from one to another. This hides both.
  module Threads
    # By system thread, the context that a Ruby thread chose there.
    LEFT = {} # rubocop:disable Style/MutableConstant
    SHARED = ENV.fetch("RUBY_MN_THREADS", "0") != "0" && RUBY_VERSION >= "3.3"

    class << self
      # Before a call, unless Thread.current[:cuhitch_entered].
      def enter
        thread = Thread.current
        unless thread.thread_variable_get(:cuhitch_entered)
          return restore(thread) if SHARED && thread != Thread.main && !pin

          left = LEFT.delete(thread.native_thread_id)
          set(0) if left && left == current
          thread.thread_variable_set(:cuhitch_entered, true)
        end
        thread[:cuhitch_entered] = true
      end

      # After a call that may have changed the context.
      def remember
        thread = Thread.current
        thread.thread_variable_set(:cuhitch_context, LEFT[thread.native_thread_id] = current)
      end

      private

      # Ruby 3.4 and newer can give a thread a system thread of its own.
      def pin = Interpreter.function("rb_thread_lock_native_thread", :bool, [])&.then do
                  _1.call || true
                end

      def restore(thread) = (set(thread.thread_variable_get(:cuhitch_context) || 0) if LEFT.any?)

      def current
        out = FFI::MemoryPointer.new(:uint64)
        Native.function(:cuCtxGetCurrent).locked.call(out)
        out.read_uint64
      end

      def set(context) = Native.function(:cuCtxSetCurrent).locked.call(FFI::Pointer.new(context))
    end
  end
end
