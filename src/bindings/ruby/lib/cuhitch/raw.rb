# frozen_string_literal: true

require_relative "raw_call"

# Another gem may have another copy on the load path.
require File.join(Cuhitch.const_get(:Built)::FOLDER, "mirror")

module Cuhitch
  # The mirror: NVIDIA's driver, runtime and NVRTC under their own names, in the shape of CUDA 13.
  # A function returns its library's code. Constants and structs have their C names with the first
  # letter in upper case, which Ruby demands: Raw::CUDA_SUCCESS, Raw::CudaDeviceProp.
  # `include` and `extend` give a class or a module all of them.
  module Raw
    TABLES = Built::Mirror
    # These only ask, and load no code.
    BRIEF = /\Acu(?:da)?(?:Get(?:Device|Error|LastError)|Peek|
                (?:Ctx|Device|Driver|Event|MemPool|Pointer|Runtime|Stream)
                (?:Can|Elapsed|Get|Is|Query))/x
    DECLARATIONS = Declarations.new(TABLES) { |name| name.match?(BRIEF) }
    # Ruby warns if two threads define the same constant.
    LOCK = Mutex.new
    DEFINED = {} # rubocop:disable Style/MutableConstant
    Direct = ::Module.new
    READY = "Interpreter::REASONS.empty? && Thread.current[:cuhitch_entered]"
    private_constant :Direct, :READY, :TABLES, :BRIEF, :DECLARATIONS, :LOCK, :DEFINED

    TABLES::FUNCTIONS.each_key do |name|
      define_method(name) { |*arguments| Raw._call(name, arguments) }
    end
    extend self # rubocop:disable Style/ModuleFunction

    class << self
      # Calls a function that returns a code, and raises unless that is success.
      def check(name, *arguments)
        name = Convert.name(name, "name").to_sym
        symbol, _, _, domain = TABLES::FUNCTIONS.fetch(name) do
          raise ArgumentError, "the mirror has no function #{name}"
        end
        raise ArgumentError, "#{name} returns no code: call Raw.#{name}" unless domain

        code = public_send(name, *arguments)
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

      def _call(name, arguments)
        function = DECLARATIONS.function(name)
        RawCall.new(function).run(arguments).tap { shorten(function) if function.warm? }
      end

      private

      def included(_owner) = define_constants

      def extended(owner) = (define_constants unless owner.equal?(self))

      # Ruby asks only the owner of a name that is missing, not the modules that it includes.
      def define_constants = constants.each { |name| const_get(name, false) }

      # Gives a brief function a method that goes straight to ffi for the usual arguments.
      def shorten(function)
        name = function.name
        tests = function.types.each_with_index.map { |type, index| usual(type, "a#{index}") }
        return if tests.include?(nil) || !LOCK.synchronize do
                    !DEFINED[name] && DEFINED[name] = true
                  end

        function.locked.attach(Direct, name.name)
        list = Array.new(tests.size) { "a#{_1}" }.join(", ")
        alias_method name, name
        module_eval(<<~RUBY, __FILE__, __LINE__ + 1)
          # def cuDeviceGet(a0, a1)
          #   return Direct.cuDeviceGet(a0, a1) if ...
          def #{name}(#{list})
            return Direct.#{name}(#{list}) if #{[*tests, READY].join(" && ")}

            Raw._call(:#{name}, [#{list}])
          end
        RUBY
      end

      def usual(type, argument)
        return "FFI::Pointer === #{argument}" if %i[pointer input].include?(type)

        most = Convert::RANGES[type == :address ? :uint64 : type]&.end
        most && "Integer === #{argument} && #{argument} >= 0 && #{argument} <= #{[most,
                                                                                  1 << 61].min}"
      end

      def declared?(name) = TABLES::CONSTANTS.key?(name) || TABLES::STRUCT_NAMES.key?(name)

      def error(name, symbol, domain, code)
        status = Native.function(:cuhitch_status_make).call(Native.group("DOMAIN")[domain], code)
        Errors.last(name, status, symbol: symbol.delete_prefix("cuhitch_"))
      end
    end
  end
end
