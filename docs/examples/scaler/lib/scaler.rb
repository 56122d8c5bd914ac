# frozen_string_literal: true

# If another gem has loaded its own copy, that one serves both.
require "cuhitch" unless defined?(Cuhitch::VERSION)

# Multiplies numbers, on the GPU if there is one.
module Scaler
  def self.program = Cuhitch::Program.load(File.join(__dir__, "scaler.fatbin"))

  def self.call(values, factor)
    @kernel ||= program.kernel("scale")
    buffer = Cuhitch::Buffer.from_array(values, :float32)
    @kernel.call(factor, buffer, values.size, grid: (values.size / 256) + 1, block: 256)
    buffer.to_a
  rescue Cuhitch::NotAvailableError, Cuhitch::ForkedError
    values.map { |value| value * factor }
  end
end
