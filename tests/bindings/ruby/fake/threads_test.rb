# frozen_string_literal: true

class ThreadsTest < TestCase
  without_stress

  def test_a_new_thread_does_not_inherit_the_device_of_a_dead_one
    assert_equal "[0, 0, 0, 0]\n", run_script(<<~RUBY)
      choices = [-> { Cuhitch::Device.new(1).make_current }, -> { Cuhitch::Raw.cuCtxSetCurrent(Cuhitch::Device.new(1).context) }]
      p((choices * 2).map do |choose|
        Thread.new(&choose).join
        sleep 0.05
        Thread.new { Cuhitch::Buffer.new(4).device.index }.value
      end)
    RUBY
  end

  def test_threads_that_share_system_threads_keep_their_devices
    assert_equal "[0, 0, 0, 0]\n", run_script(<<~RUBY, RUBY_MN_THREADS: "1")
      threads = Array.new(4) do |number|
        Thread.new do
          Cuhitch::Device.new(number % 2).make_current
          100.times.count { sleep(0.001) && Cuhitch::Buffer.new(4, &:device).index != number % 2 }
        end
      end
      p threads.map(&:value)
    RUBY
  end

  # A new process, since after another test's callback every call releases the lock.
  def test_a_launch_releases_the_lock_before_the_queue_is_full
    assert_equal "[true, false]\ntrue\n", run_script(<<~RUBY)
      require #{File.expand_path("../support/fake", __dir__).inspect}
      nothing = Cuhitch.compile('extern "C" __global__ void k() {}').kernel("k")
      stream = Cuhitch::Stream.new
      keeps_lock = proc do
        kept = true
        trace = TracePoint.new(:call) { kept = false if _1.method_id == :enqueue_waiting }
        trace.enable { nothing.call(grid: 1, block: 1, stream:) }
        kept
      end
      Fake.holding_work do
        keeps_lock.call
        p Array.new(1000, &keeps_lock).chunk(&:itself).map(&:first)
      end
      p Array.new(4, &keeps_lock).any?
    RUBY
  end

  def test_a_wait_lets_other_fibers_run_under_a_scheduler
    scheduler = Class.new do
      def kernel_sleep(*) = Fiber.yield(:slept)
      %i[block unblock io_wait fiber_interrupt].each { |name| define_method(name) { |*| nil } }
    end
    stream = Stream.new
    Thread.new do
      Fiber.set_scheduler(scheduler.new)
      fiber = Fiber.new { stream.synchronize }
      Fake.holding_work do
        Buffer.new(4).fill(0, stream:)
        assert_equal :slept, fiber.resume
      end
      assert_same stream, fiber.resume
    end.join
  end

  def test_a_pool_is_current_for_a_block
    outer, inner = Array.new(2) { MemoryPool.new }
    used = lambda {
      Buffer.new(8, stream: Stream.default) do
        [outer, inner].map do
          _1.attribute(:used_current)
        end
      end
    }
    outer.make_current do
      assert_equal([0, 8], inner.make_current { used.call })
      assert_equal [8, 0], used.call
    end
    assert_equal [0, 0], used.call
  end

  def test_the_gem_has_a_doctor
    command = "#{ROOT}/src/bindings/ruby/exe/cuhitch"
    none = { "CUHITCH_DRIVER" => "none" }
    assert_match(/"driver"/, run_ruby(command, "doctor", "--json", env: none))
    output, status = Open3.capture2(none, RUBY, command, "doctor", "--require", "gpu")
    assert_equal [1, true], [status.exitstatus, output.include?("Verdict")]
  end

  def test_the_gems_command_runs_a_program_on_the_libraries_that_it_finds
    run = [RUBY, "#{ROOT}/src/bindings/ruby/exe/cuhitch", "run"]
    script = 'readlink -f "${LD_LIBRARY_PATH%%:*}/libnvrtc.so.13"; echo "$@"; exit 7'
    output, status = Open3.capture2(*run, "--", "sh", "-c", script, "sh", "--print")
    assert_equal "#{File.realpath(ENV.fetch("CUHITCH_NVRTC"))}\n--print\n", output
    assert_equal 7, status.exitstatus
    assert_equal 127, Open3.capture2e(*run, "echo a; echo b").last.exitstatus
    assert_match(%r{\AENV LD_LIBRARY_PATH=/}, Open3.capture2(*run, "--dockerfile").first)
  end
end
