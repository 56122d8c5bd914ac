# frozen_string_literal: true

# Another thread can only see a thread inside a C function if that has released the lock.
class LockTest < TestCase
  without_stress

  def test_the_lock_is_released_during_a_compile
    assert_released(:cuhitch_program_compile) { Cuhitch.compile(KERNELS, cache: false) }
  end

  def test_the_lock_is_released_during_a_link
    part = Cuhitch.compile(KERNELS, options: ["-rdc=true"])
    assert_released(:cuhitch_linker_link) { Linker.new { _1.add(part).link.close } }
  end

  def test_the_lock_is_released_during_a_module_load
    cubin = program.cubin
    assert_released(:cuhitch_module_load_image) { Cuhitch::Module.new(cubin).close }
  end

  def test_the_lock_is_released_during_waits_copies_and_frees
    stream = Stream.new
    event = Event.new.record
    assert_released(:cuhitch_wait_for) { stream.synchronize }
    assert_released(:cuhitch_wait_for) { event.synchronize }
    assert_released(:cuhitch_wait_for_device) { Cuhitch.synchronize }
    assert_released(:cuhitch_buffer_read) { Buffer.new(LONG, &:to_bytes) }
    assert_released(:cuhitch_buffer_destroy) { Buffer.new(LONG).close }
  end

  # A new process, since a callback in this one would end it.
  def test_the_lock_is_kept_for_launches_and_getters_until_there_is_a_callback
    assert_equal "[0, 0]\ntrue\n", run_script(<<~RUBY)
      nothing = Cuhitch.compile('extern "C" __global__ void k() {}').kernel("k")
      out = FFI::MemoryPointer.new(:int)
      stream = Cuhitch::Stream.new
      work = -> { nothing.call(grid: 1, block: 1, stream:) && Cuhitch::Raw.cuDeviceGet(out, 0) }
      work.call
      getter = Cuhitch::Raw.const_get(:DECLARATIONS).function(:cuDeviceGet).unchecked
      count = lambda do |times|
        released = 0
        trace = TracePoint.new(:call, :c_call) do |point|
          released += 1 if point.method_id == :enqueue_waiting || point.self.equal?(getter)
        end
        trace.enable { times.times { work.call && stream.synchronize } }
        released
      end
      p [count.call(10), count.call(2000)]
      Cuhitch::Raw.cuLaunchHostFunc(stream, proc {}, nil)
      p count.call(10) == 20
    RUBY
  end

  private

  # Repeats the block on another thread until this one has caught it in the function.
  def assert_released(function, &work)
    caught = false
    worker = Thread.new { watched { work.call until caught } }
    deadline = Time.now + 30
    Thread.pass until (caught = worker[:inside] == function && worker.stop?) || Time.now > deadline
    assert caught, "#{function} kept the lock"
  ensure
    caught = true
    worker.join
  end

  def watched(&)
    trace = TracePoint.new(:call, :c_call, :c_return) do |point|
      name = point.method_id
      @function = point.self.name if name == :apply
      name = @function if point.defined_class == FFI::Function && name == :call
      Thread.current[:inside] = point.event == :c_call ? name : nil
    end
    trace.enable(target_thread: Thread.current, &)
  end
end
