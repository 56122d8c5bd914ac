# frozen_string_literal: true

# Stands in for the little of Numo that the gem calls, where numo-narray is not installed.
module Numo
  class NArray
    def initialize(numbers) = @numbers = numbers

    def self.[](*numbers) = new(numbers)

    def self.from_binary(bytes) = self[*bytes.unpack("f*")]

    def to_binary = @numbers.pack("f*")

    def reshape!(_rows, columns) = tap { @width = columns }

    def shape = @width ? [@numbers.size / @width, @width] : [@numbers.size]

    def to_a = @numbers.each_slice(@width).to_a
  end
  %i[Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64 SFloat DFloat SComplex DComplex
     RObject].each { |name| const_set(name, Class.new(NArray)) }
end
