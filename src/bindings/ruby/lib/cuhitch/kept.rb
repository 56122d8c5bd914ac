# frozen_string_literal: true

module Cuhitch
  # Ruby objects whose memory the device may be using. The library says when each may go.
  module Kept
    BATCH = 64
    # By token, which is the id of the Array.
    OBJECTS = {} # rubocop:disable Style/MutableConstant
    KEEPER = OBJECTS.object_id

    class << self
      # The block queues work that uses the objects. `subject` is its kernel or buffer.
      def for_work(objects, subject, stream)
        Thread.handle_interrupt(Object => :never) do
          yield
          Native.call(:cuhitch_keep_for_work, subject, stream.handle, KEEPER, add(objects))
        end
        collect
      end

      def add(objects) = objects.object_id.tap { |token| OBJECTS[token] = objects }

      def remove(objects) = OBJECTS.delete(objects.object_id)

      # For objects that stand for a device's memory, which must not wait for the next call.
      def watch
        return if OBJECTS.empty? || @watcher&.alive?

        # A thread inherits the mask of interrupts, and with ours it could keep Ruby from exiting.
        @watcher = Thread.new { Thread.handle_interrupt(Object => :immediate) { collect_all } }
      rescue ThreadError
        nil # The process is exiting.
      end

      def collect
        return if OBJECTS.empty?

        out = FFI::MemoryPointer.new(:uint64, BATCH + 1)
        Thread.handle_interrupt(Object => :never) { nil while collect_batch(out) == BATCH }
      end

      # Runs the block, and if memory runs out, once more without the garbage.
      def retrying
        yield
      rescue OutOfMemoryError
        collect_garbage
        yield
      end

      # The first collection frees the owners, and the second whatever their finalizers held.
      def collect_garbage
        2.times do
          collect
          GC.start
          Finalizers.catch_up
        end
      end

      private

      def collect_all
        done = FFI::MemoryPointer.new(:int32)
        wait = Native.function(:cuhitch_wait_for_tokens)
        collect while OBJECTS.any? && wait.call(KEEPER, 50, done).zero?
      end

      def collect_batch(out)
        Native.function(:cuhitch_collect).call(KEEPER, out + 8, BATCH, out)
        out.get_array_of_uint64(8, out.read_uint64).each { |token| OBJECTS.delete(token) }.size
      end
    end
  end
end
