# frozen_string_literal: true

module Cuhitch
  # Work that Stream#capture recorded. It keeps the memory that the work uses alive.
  class Graph < Resource
    DESTROY = :cuhitch_graph_destroy
    private_constant :DESTROY
    private_class_method :new

    def launch(stream: nil)
      refuse_freed_memory
      Stream._using(stream) do |queue|
        next enqueue(queue) if @hosts.empty?

        InFlight.keep(@hosts, queue, @device_index) { enqueue(queue) }
      end
      self
    end

    private

    # A buffer that is closed by now was allocated and freed by the recorded work itself.
    def own(function, stream, objects)
      super(function, stream.handle, owner: objects, once: true)
      @device_index = stream.device.index
      @hosts = objects.grep(HostMemory)
      @buffers = objects.grep(Buffer).map { |buffer| buffer.send(:whole) }.reject(&:closed?)
    end

    def enqueue(stream) = Native.call(:cuhitch_graph_launch, handle, stream.handle)

    def refuse_freed_memory
      return if @buffers.none?(&:closed?)

      raise Errors.closed(:cuhitch_graph_launch,
                          "a buffer that the graph uses has been closed; capture the work again")
    end

    def details = ["buffers=#{@buffers.size}"]
  end
end
