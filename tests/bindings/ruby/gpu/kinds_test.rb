# frozen_string_literal: true

require "timeout"

class KindsTest < TestCase
  def self.kinds = @kinds ||= Cuhitch.compile(File.read("#{ROOT}/tests/kernel/launch_kinds.cu"))

  def test_a_cluster_shares_its_memory
    sums = kind("cluster_sums").call(out = zeros(8), grid: 8, block: 1, cluster: 4)
    assert_equal ([10] * 4) + ([26] * 4), out.to_a
    sums.call(out, grid: 8, block: 1)
    assert_equal [*1..8], out.to_a
  end

  def test_a_cooperative_grid_waits_for_itself
    kind("grid_sums").call(out = zeros(8), zeros(1), grid: 8, block: 32, cooperative: true)
    assert_equal [36] * 8, out.to_a
  end

  def test_a_dependent_kernel_starts_early
    first, second = %w[slow_producer early_consumer].map { kind(_1) }
    state = zeros(3)
    stream = Stream.new
    with_stress(false) do
      first.call(state, grid: 1, block: 1, stream:)
      second.call(state, grid: 1, block: 1, stream:, dependent: true)
    end
    assert_equal [42, 1, 43], state.to_a
  end

  def test_a_wait_ends_on_a_timeout
    held_up do |stream, out|
      [-> { stream.synchronize }, -> { Cuhitch.synchronize }, -> { out.to_a }].each do |wait|
        assert_raises(Timeout::Error) { Timeout.timeout(0.05) { wait.call } }
      end
      refute_predicate stream, :done?
    end
  end

  def test_other_threads_run_while_the_queue_is_full
    nothing = kernel("nothing")
    launching = held_up do |stream, _|
      Thread.new { 3000.times { nothing.call(grid: 1, block: 1, stream:) } }.tap do |thread|
        assert_nil thread.join(0.2)
      end
    end
    assert_equal 3000, launching.value
  end

  def test_a_callback_into_ruby_never_deadlocks
    assert_equal "3\n", run_script(<<~RUBY)
      nothing = Cuhitch.compile('extern "C" __global__ void k() {}').kernel("k")
      stream = Cuhitch::Stream.new
      calls = 0
      3.times do
        Cuhitch::Raw.check(:cuLaunchHostFunc, stream, proc { sleep(0.05) && calls += 1 }, nil)
        2000.times { nothing.call(grid: 1, block: 1, stream:) }
      end
      stream.synchronize
      p calls
    RUBY
  end

  private

  def kind(name)
    skip "needs compute capability 9.0" if Device.current.compute_capability.first < 9
    with_stress(false) { KindsTest.kinds.kernel(name) }
  end

  def zeros(count) = Buffer.from_array([0] * count, :int32)

  def held_up
    flag = Buffer.pinned(4, mapped: true).tap { _1.host_pointer.write_int(0) }
    kernel("wait_for").call(flag, out = zeros(1), grid: 1, block: 1, stream: stream = Stream.new)
    with_stress(false) { yield stream, out }
  ensure
    flag.host_pointer.write_int(1)
  end
end
