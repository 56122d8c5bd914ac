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

      # A token that is kept until the work now queued is done. The next call reports what
      # is wrong with the handles.
      def mark(subject, stream)
        token = add([])
        status = Native.function(:cuhitch_keep_for_work).call(subject, stream.handle, KEEPER, token)
        status.zero? ? token : OBJECTS.delete(token) && nil
      end

      def kept?(token) = collect || OBJECTS.key?(token)

      def add(objects) = objects.object_id.tap { |token| OBJECTS[token] = objects }

      def collect
        return if OBJECTS.empty?

        out = FFI::MemoryPointer.new(:uint64, BATCH + 1)
        Thread.handle_interrupt(Object => :never) { nil while collect_batch(out) == BATCH }
      end

      # Runs the block, and if memory runs out, once more without the garbage.
      def retrying
        yield
      rescue OutOfMemoryError
        # The first collection frees the owners, and the second whatever their finalizers held.
        2.times do
          collect
          GC.start
        end
        yield
      end

      private

      def collect_batch(out)
        Native.function(:cuhitch_collect).call(KEEPER, out + 8, BATCH, out)
        out.get_array_of_uint64(8, out.read_uint64).each { |token| OBJECTS.delete(token) }.size
      end
    end
  end
end
