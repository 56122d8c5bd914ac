# frozen_string_literal: true

module Cuhitch
  # Work that Stream#capture recorded. It keeps the memory that the work uses alive.
  class Graph < Resource
    DESTROY = :cuhitch_graph_destroy
    private_constant :DESTROY
    private_class_method :new

    def launch(stream: nil)
      Stream._using(stream) { |queue| Native.call(:cuhitch_graph_launch, handle, queue.handle) }
      self
    end

    # The executable graph as NVIDIA's driver knows it.
    def to_ptr = native_pointer(:cuhitch_graph_get_native)

    def native = to_ptr.address
  end
end
