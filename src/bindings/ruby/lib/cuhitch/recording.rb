# frozen_string_literal: true

module Cuhitch
  # A capture in progress. It gathers the memory that its graph will have to keep alive.
  class Recording
    # By the handle of the stream that began each.
    OPEN = {} # rubocop:disable Style/MutableConstant

    # Returns whether the stream is being captured. One that joined a capture through an event
    # does not say which, so then all of them keep the objects.
    def self.keep(objects, stream)
      return false unless stream.capturing?

      Array(OPEN[stream.handle] || OPEN.values).each { |recording| recording.add(objects) }
      true
    end

    def initialize(stream)
      @stream = stream
      @objects = {}.compare_by_identity
    end

    def add(objects) = objects.each { |object| @objects[object] = true }

    # Returns the graph of what the block queues. However the block ends, so does the capture.
    def run
      start
      yield
      finish
    ensure
      abandon if OPEN[@stream.handle].equal?(self)
    end

    private

    def start
      Thread.handle_interrupt(Object => :never) do
        Native.call(:cuhitch_graph_begin_capture, @stream.handle)
        OPEN[@stream.handle] = self
      end
    end

    def finish
      Thread.handle_interrupt(Object => :never) do
        OPEN.delete(@stream.handle)
        Graph._create(:cuhitch_graph_end_capture, @stream, @objects.keys)
      end
    end

    # What ended the block matters more than the spoilt capture that may follow from it.
    def abandon
      finish.close
    rescue Error, ArgumentError
      nil
    end
  end
end
