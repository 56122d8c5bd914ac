# frozen_string_literal: true

module Cuhitch
  # How much work a stream may be behind. A launch blocks once the driver's queue holds about a
  # thousand, so below that it can keep the interpreter's lock.
  class Backlog
    LIMIT = 640
    STEP = LIMIT / 2
    # Many handles of another library's stream serve a single call, and are not worth a look.
    UNWATCHED = 4

    # Unless it is `known`, the stream may be full already.
    def initialize(stream, known:)
      @stream = stream
      @behind = known ? 0 : LIMIT
      @room = @granted = known ? STEP : 0
      @since_mark = 0
      @mark = nil
    end

    def add = @room -= 1

    # Counts a launch of this kernel, and says whether it will find room.
    def room?(kernel) = (@room -= 1) >= 0 || look(kernel)

    private

    def look(kernel)
      used = @granted - @room
      @behind += used
      @since_mark += used
      move_mark(kernel) if @mark ? !Kept.kept?(@mark) : @since_mark > UNWATCHED
      (@room = @granted = (LIMIT - @behind).clamp(0, STEP)).positive?
    end

    # Recorded work takes no room, and a mark in it would never be reached.
    def move_mark(kernel)
      return @behind = 0 if @stream.capturing?

      @behind = @since_mark if @mark
      @since_mark = 0
      @mark = Kept.mark(kernel, @stream)
    end
  end
end
