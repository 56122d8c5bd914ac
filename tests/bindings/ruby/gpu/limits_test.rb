# frozen_string_literal: true

# The runs of the suite share the device, so only one of them fills it.
class LimitsTest < TestCase
  only_once

  def test_garbage_makes_room_when_the_device_is_full
    size = Device.current.memory.free * 2 / 5
    GC.disable
    assert_equal [size] * 6, Array.new(6) { apart { Buffer.new(size).size } }
  ensure
    GC.enable
    settle
  end

  def test_a_fault_is_raised_by_the_next_wait_and_exit_stays_quiet
    assert_equal "[:driver, :driver]\n", run_script(<<~RUBY)
      buffers = Array.new(9) { Cuhitch::Buffer.new(4) }
      Cuhitch.compile(#{KERNELS.inspect}).kernel("crash").call(grid: 1, block: 1)
      p [-> { Cuhitch.synchronize }, -> { Cuhitch::Stream.default.done? }].map { _1.() rescue $!.domain }
      buffers.shift(5)
      GC.start
    RUBY
  end
end
