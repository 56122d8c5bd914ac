# frozen_string_literal: true

module Cuhitch
  # A mark in a stream, to wait for and to time.
  class Event < Resource
    DESTROY = :cuhitch_event_destroy
    private_constant :DESTROY

    # A thread that waits for a `blocking` event sleeps instead of spinning.
    def initialize(blocking: false, disable_timing: false)
      super()
      @options = { blocking:, disable_timing: }
      own(:cuhitch_event_create, Native.flags("EVENT", **@options))
    end

    def record(stream: nil)
      Stream._using(stream) { |queue| Native.call(:cuhitch_event_record, handle, queue.handle) }
      self
    end

    def synchronize
      Native.wait(:cuhitch_wait_for, handle)
      self
    end

    def done? = Native.get(:int32, :cuhitch_event_query, handle) == 1

    # The milliseconds from this event to a later one. Both must be done.
    def elapsed_time(later)
      later = Convert.instance(later, Event, "the later event")
      Native.get(:float, :cuhitch_event_elapsed_time, handle, later.handle)
    end

    # The event as NVIDIA's libraries know it.
    def to_ptr = native_pointer(:cuhitch_event_get_native)

    def native = to_ptr.address

    private

    def details = @options.select { |_, on| on }.keys
  end
end
