# frozen_string_literal: true

require "timeout"

class LifetimeTest < TestCase
  def setup
    kernel("nothing").close
    settle
    @live = Fake.live_objects
    super
  end

  def test_garbage_of_every_kind_is_destroyed
    apart do
      stream = Stream.new
      [Buffer.new(4), Buffer.pinned(4), Buffer.managed(4), Event.new, MemoryPool.new, Linker.new,
       Cuhitch::Module.new(program).kernel("add"), stream.capture { nil }].size
    end
    assert_eventually("the garbage is gone") { Device.current.trim && Fake.live_objects == @live }
  end

  def test_a_finalizer_waits_for_no_work_and_its_memory_is_held
    stream = Stream.new
    Fake.holding_work do
      apart { Buffer.new(LONG).fill(1, stream:).size }
      assert_eventually("the buffer is dropped") { Device.current.held_memory == 2 << 20 }
      refute_predicate stream, :done?
    end
  end

  def test_the_collector_runs_for_large_buffers_and_for_streams
    [-> { Buffer.new(1 << 28) }, -> { Array.new(128) { Stream.new } }].each do |make|
      assert_operator collections_during { 24.times { make.call } }, :>, 1
    end
  end

  def test_the_collector_does_not_run_for_every_few_buffers
    assert_operator collections_during { 40.times { Buffer.new(1 << 24) } }, :<=, 4
  end

  def test_looking_at_a_buffer_does_not_keep_its_memory_from_reuse
    apart { Buffer.new(LONG).inspect }
    assert_eventually("the buffer is dropped") { Device.current.held_memory.positive? }
    allocations = Fake.call_count("cuMemAlloc")
    assert_equal allocations, Buffer.new(LONG) { Fake.call_count("cuMemAlloc") }
  end

  def test_a_reset_is_refused_while_a_host_pointer_lives
    assert_equal "CUHITCH_ERROR_INVALID_STATE\n7\nreset\n", run_script(<<~RUBY)
      Thread.new do
        pointer = Cuhitch::Buffer.pinned(4, &:host_pointer).write_int(7)
        Cuhitch::Device.current.reset
      rescue Cuhitch::Error => e
        puts e.name, pointer.read_int
      end.join
      puts "reset" if Cuhitch::Device.current.reset
    RUBY
  end

  def test_garbage_that_another_ractor_collects_is_destroyed
    assert_equal "0\n", run_script(<<~RUBY)
      require "#{__dir__}/../support/fake"
      Warning[:experimental] = false
      collector = Ractor.new { Ractor.receive && sleep(0.05) && 3.times { GC.start } }
      GC.disable
      Cuhitch::Buffer.new(4).close
      before = Cuhitch::Device.current.trim && Fake.live_objects
      Thread.new do
        Array.new(10) { [Cuhitch::Buffer.new(2 << 20), Cuhitch::Event.new] }.size
      end.join
      collector.send(:now)
      collector.respond_to?(:take) ? collector.take : collector.join
      p Cuhitch::Device.current.trim && Fake.live_objects - before
    RUBY
  end

  def test_a_finalizer_whose_free_fails_is_silent
    frees = Fake.call_count("cuEventDestroy")
    assert_silent do
      Fake.failing("cuEventDestroy", 999) do
        apart { Event.new.closed? }
        assert_eventually("it was tried") { Fake.call_count("cuEventDestroy") > frees }
      end
    end
  end

  def test_a_close_that_fails_says_so_once
    event = Event.new
    error = Fake.failing("cuEventDestroy", 999) { assert_raises(Error) { event.close } }
    assert_equal 999, error.code
    assert_nil event.close
  end

  def test_garbage_is_freed_before_an_allocation_is_tried_again
    with_stress(false) do
      GC.disable
      size = Device.current.memory.free * 2 / 3
      apart { Buffer.new(size).size }
      assert_equal size, Buffer.new(size, &:size)
    ensure
      GC.enable
    end
  end

  def test_an_interrupt_just_after_the_library_made_a_handle_leaks_nothing
    apart do
      trace = TracePoint.new(:c_return) { raise Timeout::Error if Fake.live_objects > @live }
      assert_raises(Timeout::Error) do
        trace.enable(target_thread: Thread.current) { Buffer.new(4) }
      end
      nil
    end
    assert_eventually("the handle is gone") { Device.current.trim && Fake.live_objects == @live }
  end

  def test_interrupts_at_any_moment_leak_nothing_and_leave_no_capture_open
    stream = Stream.new
    with_stress(false) do
      rounds(100).times do |round|
        assert_raises(Timeout::Error) do
          Timeout.timeout(0.0002 + (round * 0.00001)) { loop { use_everything(stream) } }
        end
        refute_predicate stream, :capturing?
      end
    end
    stream.close
    assert_eventually("all is gone") { settle && Fake.live_objects == @live }
  end

  # Only a copy from pinned memory is left for later, so this pins the String's own bytes.
  def test_a_queued_write_has_the_bytes_that_the_string_had
    buffer = Buffer.new(LONG)
    string = pattern(LONG)
    Buffer.register([string].pack("p").unpack1("J"), LONG) do
      Fake.holding_work do
        buffer.write(string, stream: Stream.default)
        string.tr!("^x", "x")
        with_stress(false) { GC.compact && Array.new(100) { "y" * LONG } }
      end
    end
    assert_equal pattern(LONG), buffer.to_bytes
  end

  def test_host_memory_lives_exactly_until_its_copy_is_done
    buffer = Buffer.new(4)
    pinned = Buffer.pinned(4)
    stream = Stream.new
    Fake.holding_work do
      hosts = apart do
        source, target = Array.new(2) { pinned.host_pointer }
        buffer.write(source, stream:).read_into(target, stream:)
        [WeakRef.new(source), WeakRef.new(target)]
      end
      Stream.new(non_blocking: true).synchronize
      2.times { GC.start }
      assert_equal [true, true, false], [*hosts.map(&:weakref_alive?), stream.done?]
      apart { stream.synchronize }
      assert_eventually("the memory is let go") { hosts.none?(&:weakref_alive?) }
    end
  end

  def test_a_large_string_is_copied_by_the_driver_alone
    string = pattern(1 << 20)
    buffer = Buffer.from_host(string)
    with_stress(false) do
      GC.start
      GC.disable
      assert_operator allocated_during { buffer.write(string) }, :<, string.bytesize / 2
      assert_in_delta string.bytesize, allocated_during { buffer.to_bytes }, string.bytesize / 2
    ensure
      GC.enable
    end
  end

  def test_queued_copies_that_nobody_waits_for_do_not_pile_up
    buffer = Buffer.new(4)
    rounds(500).times { buffer.write("abcd", stream: Stream.default) }
    assert_operator Fake.live_objects, :<=, @live + 3
  end

  def test_registered_memory_lives_as_long_as_its_buffer
    buffers = []
    host = apart do
      buffers << Buffer.register(memory = FFI::MemoryPointer.new(LONG))
      WeakRef.new(memory)
    end
    settle
    assert_predicate host, :weakref_alive?
    buffers.clear
    assert_eventually("the memory is let go") { Cuhitch.synchronize || !host.weakref_alive? }
    assert_equal @live, Fake.live_objects
  end

  def test_outputs_do_not_pile_up
    counts = Array.new(2) do
      apart { rounds(100).times { [program.cubin, program.ptx, program.log] } }
      settle
      with_stress(false) { ObjectSpace.each_object(FFI::MemoryPointer).count }
    end
    assert_in_delta(*counts, 2)
  end

  private

  def collections_during
    with_stress(false) do
      before = GC.count
      yield
      GC.count - before
    end
  end

  def allocated_during
    before = GC.stat(:malloc_increase_bytes)
    yield
    GC.stat(:malloc_increase_bytes) - before
  end

  def use_everything(stream)
    buffer = Buffer.from_host("abcd", stream:)
    stream.capture { buffer.fill(0, stream:) }.close
    buffer.close
  end
end
