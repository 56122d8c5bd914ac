# frozen_string_literal: true

module Cuhitch
  # Fiddle and ffi both ask an argument for `to_ptr`, and each insists on a pointer of its own
  # class. The gem's objects give ffi's, so Fiddle is taught to convert them. Nothing else changes.
  module FiddleArguments
    # Fiddle is not loaded for this, so each new object looks whether the program has done so.
    def self.teach
      @teach ||= defined?(::Fiddle::Pointer) && ::Fiddle::Pointer.singleton_class.prepend(self)
    end

    def [](value)
      return super unless value.is_a?(Resource) && value.respond_to?(:to_ptr)

      pointer = value.to_ptr
      Convert.tied(new(pointer.address, pointer.size_limit? ? pointer.size : 0), value)
    end
    alias to_ptr []
  end
end
