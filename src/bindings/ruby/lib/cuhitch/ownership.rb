# frozen_string_literal: true

module Cuhitch
  # Owns one handle. The finalizer is in place before the handle exists, and the library writes the
  # handle straight into the cell that the finalizer reads: no interrupt can come in between.
  class Ownership
    # `kept` is an Array of what must outlive the work on a wrapped or registered buffer. The cell
    # holds the handle, and the bytes that the collector was told of.
    def self.finalizer(cell, kept)
      drop = Native.function(:cuhitch_drop).unchecked
      try_drop = Native.function(:cuhitch_try_drop).locked
      Finalizers.make do
        handle, weight = cell.read_array_of_uint64(2)
        Kept.add(kept) if kept && handle.positive?
        status = Interpreter::REASONS.empty? ? try_drop.call(handle) : Native::ERROR_WOULD_BLOCK
        drop.call(handle) if status == Native::ERROR_WOULD_BLOCK
        Interpreter.count_memory(-weight)
        Kept.collect || Kept.watch if kept
      end
    end

    def initialize(destroy, kept = nil)
      Finalizers.catch_up
      FiddleArguments.teach
      @destroy = Native.function(destroy)
      @cell = FFI::MemoryPointer.new(:uint64, 2)
      @kept = kept
      @released = false
      ObjectSpace.define_finalizer(self, Ownership.finalizer(@cell, kept))
    end

    # Once the handle exists.
    def claim
      Native.call(:cuhitch_keep_for_buffer, handle, Kept::KEEPER, @kept.object_id) if @kept
      handle
    end

    def weigh(size)
      @cell.put_uint64(8, size)
      Interpreter.count_memory(size)
    end

    # The output parameter of the call that creates the handle.
    def to_ptr = @cell

    def handle = @cell.read_uint64

    def released? = @released

    # The library tells a stale handle from a live one, so threads may race here.
    def release
      return if @released

      Kept.add(@kept) if @kept
      status = @destroy.call(handle)
      forget
      Kept.collect
      return if [Native::OK, Native::ERROR_INVALID_HANDLE].include?(status)

      raise Errors.plain(@destroy.name, status)
    end

    # For a handle that has been destroyed.
    def forget
      @released = true
      @kept = nil
      Interpreter.count_memory(-@cell.get_uint64(8))
      @cell.put_uint64(8, 0)
      ObjectSpace.undefine_finalizer(self)
    end
  end
end
