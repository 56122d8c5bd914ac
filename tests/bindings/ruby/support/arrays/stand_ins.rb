# frozen_string_literal: true

# Stands in for the little of Numo and of Cumo that the gem and its tests call.
class StandInArray
  TYPES = { Int8: "c", UInt8: "C", Int16: "s", UInt16: "S", Int32: "l", UInt32: "L", Int64: "q",
            UInt64: "Q", SFloat: "f", DFloat: "d", SComplex: "Q", DComplex: "d",
            RObject: "Q" }.freeze

  class << self
    attr_reader :directive

    def define(library, &)
      base = library.const_set(:NArray, Class.new(self, &))
      TYPES.each do |name, directive|
        library.const_set(name, Class.new(base) { @directive = directive })
      end
    end

    def [](*numbers) = from_binary(numbers.pack("#{directive}*"), [numbers.size])

    def from_binary(bytes, shape) = new(shape).allocate.tap { _1.memory.put_bytes(0, bytes) }
  end

  attr_reader :shape, :memory

  # A view has its base's memory, and the indexes of its own elements there.
  def initialize(shape, base = nil, indexes = nil)
    @shape = Array(shape)
    @base = base
    @memory = base&.memory
    @indexes = indexes || (0...size).to_a
  end

  def size = shape.reduce(1, :*)

  def ndim = shape.size

  def empty? = size.zero?

  def byte_size = size * width

  def contiguous? = @indexes.each_cons(2).all? { |a, b| b == a + 1 }

  def [](selection) = @indexes[selection].then { self.class.new(_1.size, self, _1) }

  def reshape!(*shape) = empty? ? raise("cannot reshape empty array") : tap { @shape = shape }

  def allocate = tap { @memory = memory || new_memory(byte_size + 1) }

  def store(other)
    raise "cannot write to frozen NArray." if frozen?

    bytes = other.to_binary
    @indexes.each_with_index { |at, i| memory.put_bytes(at * width, bytes[i * width, width]) }
  end

  def to_binary = pointer_for_read && @indexes.map { memory.get_bytes(_1 * width, width) }.join.b

  def to_a
    numbers = to_binary.unpack("#{self.class.directive}*")
    ndim == 2 ? numbers.each_slice(shape.last).to_a : numbers
  end

  private

  def width = [0].pack(self.class.directive).bytesize

  def new_memory(size) = FFI::MemoryPointer.new(size)

  def offset = @indexes.fetch(0, 0) * width

  def pointer_for_read = memory ? memory.address : raise("cannot read unallocated NArray")

  def pointer_for_write
    raise "cannot write to frozen NArray." if [self, @base].compact.any?(&:frozen?)

    allocate.memory.address
  end
end

StandInArray.define(Object.const_set(:Numo, Module.new)) unless defined?(Numo)
unless defined?(Cumo)
  StandInArray.define(Object.const_set(:Cumo, Module.new)) do
    def new_memory(size) = Cuhitch::Buffer.managed(size).host_pointer
  end
end
