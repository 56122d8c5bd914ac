# frozen_string_literal: true

module Cuhitch
  # Makes functions and struct classes from generated tables, each when it is first asked for.
  # In the tables a Symbol is a scalar or a kind of pointer, a String names a struct or union,
  # and an Array is a callback.
  class Declarations
    # The block says whether the function of this name is brief.
    def initialize(tables, &brief)
      @brief = brief
      @tables = tables
      @functions = {}
      @structs = {}
    end

    # Threads that race here make equal functions, and either will do.
    def function(name)
      @functions[name] ||= begin
        symbol, result, parameters = @tables::FUNCTIONS.fetch(name)
        types = parameters.transform_values { |type| resolve(type) }
        Function.new(name, symbol, resolve(result), types, brief: @brief.call(name))
      end
    end

    # A class has an identity, so of those that race the first one to be stored wins.
    def struct(name)
      @structs.fetch(name) do
        built = build_struct(*@tables::STRUCTS.fetch(name))
        @structs[name] ||= built
      end
    end

    private

    def resolve(type) = type.is_a?(String) ? struct(type) : type

    def build_struct(size, alignment, fields)
      members = fields.flat_map do |name, (offset, type, count)|
        [name, count ? [resolve(type), count] : resolve(type), offset]
      end
      Class.new(FFI::Struct) do
        self.size = size
        aligned alignment
        layout(*members)
      end
    end
  end
end
