# frozen_string_literal: true

module Cuhitch
  # A queue of work. Every `stream:` keyword also takes what Stream.wrap takes.
  class Stream < Resource
    DESTROY = :cuhitch_stream_destroy
    # About what the driver takes for one.
    WEIGHT = 1 << 18
    private_constant :DESTROY, :WEIGHT

    class << self
      # The default stream of whichever context it is used in. Closing it does nothing.
      def default = @default ||= allocate.tap { |stream| stream.send(:be_default) }

      # Another library's stream: an address, a pointer or an object with `to_ptr`. That cannot be
      # checked, so it must be a real stream for as long as this one is used.
      def wrap(foreign, &)
        _create(:cuhitch_stream_wrap, _native(foreign), owner: foreign, &)
      end

      # For the gem's own use. Its other objects have to_ptr too, and would crash the driver.
      def _native(foreign)
        is_other = foreign.is_a?(Resource) && !foreign.is_a?(self)
        Convert.refuse(foreign, "stream", "a stream") if is_other
        Convert.pointer(foreign, "stream")
      end

      # For the gem's own use: yields the Stream that the value of a `stream:` keyword stands for.
      def _using(value, &)
        return wrap(value, &) unless value.nil? || value.is_a?(Stream)

        yield value || default
      end
    end

    # A lower priority number runs first.
    def initialize(non_blocking: false, priority: 0)
      super()
      own(:cuhitch_stream_create, Native.flags("STREAM", non_blocking:), priority)
    end

    def device = Device.new(info[:device])

    def priority = info[:priority]

    def non_blocking? = info[:flags].anybits?(Native::STREAM_NON_BLOCKING)

    def capturing? = handle.positive? && info[:capturing] == 1

    def synchronize
      Native.wait(:cuhitch_wait_for, handle)
      self
    end

    # Whether all queued work is done. A fault raises; it is never "not yet".
    def done? = Native.get(:int32, :cuhitch_stream_query, handle) == 1

    # Makes later work on this stream wait for the event.
    def wait(event)
      event = Convert.instance(event, Event, "event")
      Native.call(:cuhitch_stream_wait_event, handle, event.handle)
      self
    end

    # Records what the block queues on this stream instead of running it, and returns the Graph.
    def capture
      raise ArgumentError, "capture needs a block that queues the work" unless block_given?

      recording { yield self }
    end

    # The stream as NVIDIA's libraries know it.
    def to_ptr = native_pointer(:cuhitch_stream_get_native)

    def native = to_ptr.address

    def close = (super unless handle.zero?)

    private

    # However the block ends, so does the capture.
    def recording
      open = false
      uninterrupted { open = Native.call(:cuhitch_graph_begin_capture, handle).nil? }
      yield
      uninterrupted do
        open = false
        end_capture
      end
    ensure
      uninterrupted { abandon_capture } if open
    end

    def uninterrupted(&) = Thread.handle_interrupt(Object => :never, &)

    def end_capture = Graph._create(:cuhitch_graph_end_capture, handle, once: true)

    # What ended the block matters more than the spoilt capture that may follow from it.
    def abandon_capture
      end_capture.close
    rescue Error, ArgumentError
      nil
    end

    def own(function, *arguments, **keywords)
      super
      @ownership.weigh(WEIGHT) if function == :cuhitch_stream_create
    end

    def be_default
      @ownership = Ownership.new(DESTROY)
      @handle = 0
    end

    def info = Native.info(:cuhitch_stream_get_info, handle)

    def details
      return ["default"] if handle.zero?

      ["device=#{info[:device]}", "priority=#{priority}", *("non_blocking" if non_blocking?)]
    end
  end
end
