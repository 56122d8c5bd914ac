# frozen_string_literal: true

require "cuhitch"
require "doubler/native"

# Doubles numbers on the GPU, through a C extension.
module Doubler
  def self.call(values)
    @kernel ||= Cuhitch::Program.load(File.join(__dir__, "doubler.fatbin")).kernel("twice")
    Cuhitch::Buffer.from_array(values, :float32) do |buffer|
      twice(@kernel, buffer)
      buffer.to_a
    end
  end
end
