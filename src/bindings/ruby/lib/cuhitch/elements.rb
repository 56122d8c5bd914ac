# frozen_string_literal: true

module Cuhitch
  # The types of a Buffer's elements, in the words of Array#pack and of Numo.
  module Elements
    Type = Struct.new(:bytes, :directive, :numo)
    WORDS = {
      int8: %w[c Int8], uint8: %w[C UInt8], int16: %w[s Int16], uint16: %w[S UInt16],
      int32: %w[l Int32], uint32: %w[L UInt32], int64: %w[q Int64], uint64: %w[Q UInt64],
      float32: %w[f SFloat], float64: %w[d DFloat],
      complex64: [nil, "SComplex"], complex128: [nil, "DComplex"]
    }.freeze
    TYPES = Built::Flat::ELEMENT_SIZES.to_h do |name, size|
      [name, Type.new(size, *WORDS[name])]
    end.freeze
    # What rounds to the largest float32.
    FLOAT32_LIMIT = (2.0**128) - (2.0**103)

    module_function

    def fetch(name)
      TYPES.fetch(Convert.instance(name, Symbol, "type")) do
        raise ArgumentError, "unknown type #{name.inspect}: choose from #{TYPES.keys.join(", ")}"
      end
    end

    def require_whole(name, *sizes)
      return if sizes.all? { (_1 % fetch(name).bytes).zero? }

      raise ArgumentError, "#{sizes.last} bytes are not a whole number of #{name} elements"
    end

    # A frozen copy of a shape that covers exactly this many bytes.
    def fit_shape(shape, name, size)
      Convert.instance(shape, Array, "shape").each { Convert.integer(_1, :int64, "each extent") }
      needed = shape.reduce(name ? fetch(name).bytes : 1, :*)
      return shape.dup.freeze if needed == size && shape.none?(&:negative?)

      raise ArgumentError, "the shape #{shape} of #{name || "bytes"} does not take #{size} bytes"
    end

    def check_copy(target, source)
      return unless target && source && target != source

      Native.call(:cuhitch_check_copy, *Native.group("ELEMENT").fetch_values(target, source))
    end

    def word_for(name, use, what)
      raise TypeError, "the buffer has no element type: take its view(0, type: ...)" unless name

      fetch(name)[use] or raise TypeError, "#{what} has no #{name}: use to_bytes and from_host"
    end

    # Left to itself, pack wraps an integer around, truncates a Float and makes an infinity.
    def pack(values, name)
      directive = word_for(name, :directive, "Array#pack")
      Convert.instance(values, Array, "values")
      if Convert::RANGES.key?(name)
        require_all(values, Integer)
        values.minmax.compact.each { |value| Convert.integer(value, name, "each value") }
      else
        require_all(values, Numeric)
        require_float32(values) if name == :float32
      end
      values.pack("#{directive}*")
    end

    def require_all(values, type)
      values.all?(type) || Convert.instance(values.grep_v(type).first, type, "each value")
    end

    def require_float32(values)
      large = values.find { |value| value.abs >= FLOAT32_LIMIT && value.finite? }
      raise RangeError, "#{large} does not fit in a float32" if large
    end

    def numo?(object) = defined?(::Numo::NArray) && object.is_a?(::Numo::NArray)

    def of_numo(array, library = ::Numo)
      TYPES.find { |_, type| type.numo && array.is_a?(library.const_get(type.numo)) }&.first or
        raise TypeError, "a #{array.class} means nothing to a GPU: cast it to a numeric type"
    end
  end
end
