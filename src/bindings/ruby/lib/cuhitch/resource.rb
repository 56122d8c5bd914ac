# frozen_string_literal: true

module Cuhitch
  # An object that owns a handle of the flat API. Whatever makes one also takes a block, and then
  # closes the object after the block and returns the block's value. A `dup` is the same resource.
  class Resource
    class << self
      def new(*arguments, **keywords, &)
        scoped(super(*arguments, **keywords, &nil), &)
      end

      # For the gem's own use: an object whose handle this function of the flat API makes.
      def _create(function, *arguments, **keywords, &)
        scoped(allocate.tap { |object| object.send(:own, function, *arguments, **keywords) }, &)
      end

      private

      def scoped(object)
        return object unless block_given?

        begin
          yield object
        ensure
          object.close
        end
      end
    end

    # The number by which the flat API knows this object. It is refused there once it is closed.
    attr_reader :handle

    # May be repeated. Any other use afterwards raises ClosedError.
    def close
      @ownership.release
      nil
    end

    def closed? = @ownership.released?

    def destroy!(...) = close(...)

    def destroyed? = closed?

    def inspect
      "#<#{[self.class, *(closed? ? "closed" : details)].join(" ")}>"
    rescue Error => e
      "#<#{self.class} #{e.name}>"
    end

    def to_s = inspect

    private

    # `owner` lives as long as this object, and `kept` until no work uses its memory.
    # `once` is for a function that cannot be called again when memory has run out.
    def own(function, *arguments, owner: nil, kept: nil, once: false)
      @owner = owner
      @ownership = Ownership.new(self.class.const_get(:DESTROY), kept)
      creation = -> { Native.call(function, *arguments, @ownership) }
      once ? creation.call : Kept.retrying(&creation)
      @handle = @ownership.claim
    end

    def details = []

    def native_pointer(function) = Convert.tied(Native.get(:pointer, function, handle), self)
  end
end
