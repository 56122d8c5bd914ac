# frozen_string_literal: true

# If another gem has loaded its own copy, that one serves both.
require "cuhitch" unless defined?(Cuhitch::VERSION)

# Multiplies numbers, on the GPU if there is one.
module Scaler
  SOURCE = <<~CUDA
    extern "C" __global__ void scale(float factor, float* x, int count) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < count) x[i] *= factor;
    }
  CUDA

  def self.program(arch: nil) = Cuhitch.compile(SOURCE, arch:)

  def self.call(values, factor)
    @kernel ||= program.kernel("scale")
    buffer = Cuhitch::Buffer.from_array(values, :float32)
    @kernel.call(factor, buffer, values.size, grid: (values.size / 256) + 1, block: 256)
    buffer.to_a
  rescue Cuhitch::NotAvailableError
    values.map { |value| value * factor }
  end
end
