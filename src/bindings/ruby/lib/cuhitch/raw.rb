# frozen_string_literal: true

require "cuhitch/built/mirror"

module Cuhitch
  # The mirror: NVIDIA's driver, runtime and NVRTC under their own names, in the shape of CUDA 13.
  # A function returns its library's code. Constants and structs have their C names with the first
  # letter in upper case, which Ruby demands: Raw::CUDA_SUCCESS, Raw::CudaDeviceProp.
  module Raw
    TABLES = Built::Mirror
    DECLARATIONS = Declarations.new(TABLES)
    # Ruby warns if two threads define the same constant.
    LOCK = Mutex.new
    DEFINED = {} # rubocop:disable Style/MutableConstant
    private_constant :TABLES, :DECLARATIONS, :LOCK, :DEFINED

    class << self
      # Calls a function that returns a code, and raises unless that is success.
      def check(name, *arguments)
        name = Convert.name(name, "name").to_sym
        symbol, _, _, domain = TABLES::FUNCTIONS.fetch(name) do
          raise ArgumentError, "the mirror has no function #{name}"
        end
        raise ArgumentError, "#{name} returns no code: call Raw.#{name}" unless domain

        code = DECLARATIONS.function(name).call(*arguments)
        raise error(name, symbol, domain, code) unless code.zero?
      end

      def functions = TABLES::FUNCTIONS.keys

      def constants(*) = TABLES::CONSTANTS.keys + TABLES::STRUCT_NAMES.keys

      def const_defined?(name, *) = declared?(name.to_sym) || super

      def const_missing(name)
        return super unless declared?(name)

        struct = TABLES::STRUCT_NAMES[name]
        LOCK.synchronize do
          DEFINED[name] ||=
            const_set(name, struct ? DECLARATIONS.struct(struct) : TABLES::CONSTANTS[name])
        end
      end

      def method_missing(name, *arguments)
        TABLES::FUNCTIONS.key?(name) ? DECLARATIONS.function(name).call(*arguments) : super
      end

      private

      def respond_to_missing?(name, _include_private) = TABLES::FUNCTIONS.key?(name) || super

      def declared?(name) = TABLES::CONSTANTS.key?(name) || TABLES::STRUCT_NAMES.key?(name)

      def error(name, symbol, domain, code)
        status = Native.function(:cuhitch_status_make).call(Native.group("DOMAIN")[domain], code)
        Errors.last(name, status, symbol: symbol.delete_prefix("cuhitch_"))
      end
    end
  end
end
