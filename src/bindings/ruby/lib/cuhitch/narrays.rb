# frozen_string_literal: true

module Cuhitch
  # The memory of Numo's arrays, which is the host's, and of Cumo's, which is the GPU's. Neither
  # gives it to Ruby, but both export the functions that tell it to other gems' extensions.
  module NArrays
    # A Cumo array in a launch: its cuhitch_array, and what must last while the kernel uses it.
    Loan = Struct.new(:struct, :objects)
    DESCRIPTION = ::Kernel.instance_method(:to_s)

    class << self
      def cumo?(object) = defined?(::Cumo::NArray) && object.is_a?(::Cumo::NArray)

      # A pointer for :read or :write. Nil if there are gaps between the elements, if the array
      # cannot be used so, or on Windows.
      def pointer(array, use, prefix = "nary")
        # Numo aborts if a view with no dimensions is asked.
        return unless array.ndim.zero? || array.contiguous?

        start = ask("#{prefix}_get_pointer_for_#{use}", array) or return
        FFI::Pointer.new(start + ask("#{prefix}_get_offset", array)).slice(0, array.byte_size)
      end

      # Cumo works on the default stream, and reuses memory in that stream's order.
      def loan(array)
        struct = Native.struct("cuhitch_array")
        objects = [array]
        shape = FFI::MemoryPointer.new(:int64, array.ndim + 1).write_array_of_int64(array.shape)
        element_type = Native.group("ELEMENT").fetch(Elements.of_numo(array, ::Cumo))
        { element_type:, **place(array), size: array.byte_size, rank: array.ndim, shape:,
          device: -1, home_kind: Native::HOME_FRAMEWORK, owner: objects.object_id }
          .each { |field, value| struct[field] = value }
        Loan.new(struct, objects)
      end

      # The block launches. The library may give a token back before that returns.
      def lending(loans)
        Thread.handle_interrupt(Object => :never) do
          loans.each { Kept.add(_1.objects) }
          yield
        ensure
          loans.each { Kept.remove(_1.objects) if _1.struct[:is_kept].zero? }
          Kept.watch
        end
      end

      private

      def place(array)
        # If Cumo is out of memory, this says so.
        array.allocate unless array.frozen?
        address = pointer(array, :write, "cumo_na") and return { address: }
        address = pointer(array, :read, "cumo_na") and
          return { address:, flags: Native::ARRAY_READ_ONLY }

        raise TypeError, "a #{array.class} for a kernel must be contiguous and hold data; " \
                         "`dup` makes a contiguous copy"
      end

      # Gives nil if there is no such function, or if it raises, which must not pass through ffi.
      # Ruby tells an object's address only in its description, and moves none that is on its stack.
      def ask(name, array)
        function = Interpreter.function(name, :size_t, [:size_t]) or return
        object = Integer(DESCRIPTION.bind_call(array)[/0x\h+(?=>\z)/])
        Thread.handle_interrupt(Object => :never) { Interpreter.protect(function, object) }
      end
    end
  end
end
