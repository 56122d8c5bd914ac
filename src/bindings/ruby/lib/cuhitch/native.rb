# frozen_string_literal: true

module Cuhitch
  # The flat API: its constants without their prefix, and calls that raise.
  module Native
    DECLARATIONS = Declarations.new(Built::Flat) { |name| Built::Flat::BLOCKING[name] == :never }
    Built::Flat::CONSTANTS.each do |name, value|
      const_set(name.name.delete_prefix("CUHITCH_"), value)
    end
    @info_structs = {}
    @groups = { "LIBRARY" => Built::Flat::LIBRARIES,
                "DOMAIN" => { self: DOMAIN_SELF, **Built::Flat::LIBRARIES }.freeze }

    class << self
      def function(name) = DECLARATIONS.function(name)

      def call(name, *arguments)
        status = DECLARATIONS.function(name).apply(arguments)
        raise Errors.last(name, status) if status != 0
      end

      # The output of a call whose last parameter points to a `type`.
      def get(type, name, *arguments)
        out = FFI::MemoryPointer.new(type)
        call(name, *arguments, out)
        out.read(type)
      end

      # Waits in short turns, between which Ruby sees to interrupts. Under a scheduler the other
      # fibers run meanwhile.
      def wait(name, subject)
        Finalizers.catch_up
        shares = Fiber.scheduler && !Fiber.blocking?
        done = FFI::MemoryPointer.new(:int32)
        limit = shares ? 1 : 20
        while (status = function(name).call(subject, limit, done)).zero?
          return Kept.collect if done.read_int32 == 1
          next unless shares

          limit = 0
          sleep(0.001)
        end
        raise Errors.last(name, status)
      end

      # A function of the driver that the gem borrows from the mirror.
      def driver(name, *arguments)
        code = function(name).call(*arguments)
        return if code.zero?

        raise Errors.plain(name, function(:cuhitch_status_make).call(DOMAIN_DRIVER, code))
      end

      # The struct that a cuhitch_THING_get_info call fills, which is a cuhitch_THING_info.
      def info(name, *arguments)
        info = struct(@info_structs[name] ||= name.name.sub("_get_", "_"))
        call(name, *arguments, info.to_ptr)
        info
      end

      def struct(name)
        DECLARATIONS.struct(name).new.tap { |struct| struct[:struct_size] = struct.size }
      end

      # The output of a call that ends with (out, capacity, size).
      def bytes(name, *arguments)
        out = FFI::MemoryPointer.new(get(:uint64, name, *arguments, nil, 0) + 1)
        out.read_bytes(get(:uint64, name, *arguments, out, out.size))
      end

      def text(...) = Convert.utf8(bytes(...))

      # The constants of a group by their Ruby names: { cubin: 1, ptx: 2, ... } for "IMAGE".
      def group(prefix)
        @groups[prefix] ||= begin
          start = "CUHITCH_#{prefix}_"
          members = Built::Flat::CONSTANTS.select { |name, _| name.start_with?(start) }
          members.transform_keys { |name| name.name.delete_prefix(start).downcase.to_sym }.freeze
        end
      end

      def number(prefix, name, what)
        members = group(prefix)
        members.fetch(Convert.instance(name, Symbol, what)) do
          choices = members.keys.map(&:inspect).join(", ")
          raise ArgumentError, "unknown #{what} #{name.inspect}: choose from #{choices}"
        end
      end

      # One name, a list of them or nil, as a set of bits.
      def bits(prefix, names, what) = Array(names).map { number(prefix, _1, what) }.reduce(0, :|)

      # An attribute is given by its name, or by NVIDIA's number.
      def attribute(prefix, name) = name.is_a?(Integer) ? name : number(prefix, name, "attribute")

      def flags(prefix, **wanted)
        wanted.sum { |name, on| on ? group(prefix).fetch(name) : 0 }
      end
    end
  end
end
