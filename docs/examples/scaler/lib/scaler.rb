# frozen_string_literal: true

# If another gem has loaded its own copy, that one serves both.
require "cuhitch" unless defined?(Cuhitch::VERSION)

# Multiplies numbers on the GPU.
module Scaler
  SOURCE = 'extern "C" __global__ void scale(float by, float* x) { x[blockIdx.x] *= by; }'

  def self.program(arch: nil) = Cuhitch.compile(SOURCE, arch:)

  def self.call(values, factor)
    buffer = Cuhitch::Buffer.from_array(values, :float32)
    (@kernel ||= program.kernel("scale")).call(factor, buffer, grid: values.size, block: 1)
    buffer.to_a
  end
end
