# frozen_string_literal: true

class ResourceTest < TestCase
  def test_a_buffer_and_a_stream_pass_to_a_fiddle_function
    types = [Fiddle::TYPE_VOIDP, Fiddle::TYPE_CHAR, Fiddle::TYPE_SIZE_T, Fiddle::TYPE_VOIDP]
    address = Fiddle::Handle.new(Cuhitch.library_path)["cuhitch_cuMemsetD8Async"]
    fill = Fiddle::Function.new(address, types, Fiddle::TYPE_INT)
    buffer = Buffer.from_host("abcd")
    stream = Stream.new
    Device.current.make_current
    assert_equal [0, "xxxd"], [fill.call(buffer, 120, 3, stream), buffer.to_bytes(stream:)]
    assert_equal [4, 2], [Fiddle::Pointer[buffer].size, Fiddle::Pointer.to_ptr("ab").size]
    buffer.close
    assert_raises(ClosedError) { fill.call(buffer, 0, 4, nil) }
  end

  # For each class: how to make one, how to use it, and what `inspect` shows of it.
  KINDS = {
    buffer: [proc { |&b| Buffer.new(4, &b) }, :to_bytes, /Buffer device size=4 device=0/],
    stream: [proc { |&b| Stream.new(&b) }, :synchronize, /Stream device=0 priority=0/],
    event: [proc { |&b| Event.new(blocking: true, &b) }, :record, /Event blocking/],
    pool: [proc { |&b| MemoryPool.new(&b) }, :trim, /MemoryPool device=0 used=0/],
    program: [proc { |&b| Cuhitch.compile("__global__ void k() {}", &b) }, :ptx, /Program sm_\d+/],
    linker: [proc { |&b| Linker.new(&b) }, :link, /Linker inputs=0/],
    module: [proc { |&b| Cuhitch::Module.new(TestCase.program, &b) }, proc { _1.kernel("add") },
             /Module device=0/],
    kernel: [proc { |&b| TestCase.program.kernel("add", &b) }, :parameters,
             /Kernel add\(pointer:8, signed:4\)/]
  }.freeze

  KINDS.each do |kind, (make, use, shown)|
    define_method(:"test_a_#{kind}_closes_repeatably_and_then_refuses_use") do
      object = make.call
      assert_match shown, object.inspect
      refute_predicate object, :destroyed?
      [object.close, object.destroy!].each { |result| assert_nil result }
      assert object.closed? && object.destroyed?
      assert_match(/ closed>\z/, object.inspect)
      assert_raises(ClosedError) { use.to_proc.call(object) }
    end

    define_method(:"test_a_#{kind}_is_closed_however_its_block_ends") do
      assert_predicate make.call(&:itself), :closed?
      assert_predicate catch(:out) { make.call { |object| throw :out, object } }, :closed?
    end
  end

  def test_a_made_up_handle_raises
    [1, Event.new.handle, (1 << 64) - 1].each do |handle|
      forged = Stream.new.tap { |stream| stream.instance_variable_set(:@handle, handle) }
      assert_raises(ClosedError) { forged.done? }
    end
  end

  def test_a_closed_argument_raises
    stream, event, buffer = [Stream.new, Event.new, Buffer.new(4)].each(&:close)
    assert_raises(ClosedError) { Event.new.record(stream:) }
    assert_raises(ClosedError) { Stream.new.wait(event) }
    assert_raises(ClosedError) { Buffer.new(4).copy_from(buffer) }
    assert_raises(ClosedError) { kernel("add").call(buffer, 1, grid: 1, block: 1) }
    [stream, event, buffer].each { |object| assert_raises(ClosedError) { object.to_ptr } }
  end

  WRONG_TYPES = [
    -> { Buffer.new("4") }, -> { Buffer.new(4.5) }, -> { Buffer.new(nil) },
    -> { Buffer.new(4, pool: 1) }, -> { Buffer.from_host([1]) }, -> { Buffer.new(4).fill("a") },
    -> { Buffer.new(4).copy_from("abcd") }, -> { Buffer.new(4).to_bytes(offset: 1.0) },
    -> { Device.new("0") }, -> { Stream.new(priority: :high) }, -> { Stream.new.wait(Stream.new) },
    -> { Event.new.record(stream: "0") }, -> { Event.new.record(stream: Event.new) },
    -> { Event.new.record(stream: Buffer.new(4)) }, -> { Event.new.elapsed_time(nil) },
    -> { Cuhitch.compile(nil) }, -> { Cuhitch.compile("", options: "-G") },
    -> { Cuhitch.compile("", options: [1]) }, -> { Cuhitch.compile("", headers: [%w[a b]]) },
    -> { Cuhitch.compile("", headers: { "a.h" => nil }) }, -> { Cuhitch::Module.new(1) },
    -> { Cuhitch::Module.load_file(nil) }, -> { Linker.new.add(nil) }, -> { Cuhitch.load("nvrtc") }
  ].freeze

  def test_an_argument_of_the_wrong_type_raises_type_error
    WRONG_TYPES.each { |call| assert_raises(TypeError, call.inspect, &call) }
  end

  def test_a_duplicate_is_the_same_resource_and_is_not_freed_twice
    buffer = Buffer.from_host("abcd").freeze
    apart { [buffer.dup, buffer.clone].size }
    settle
    assert_equal "abcd", buffer.to_bytes
    buffer.dup.close
    assert_predicate buffer, :closed?
    assert_raises(TypeError) { Marshal.dump(buffer) }
  end

  def test_threads_may_close_an_object_at_once
    rounds(50).times do
      buffer = Buffer.new(4)
      assert_equal [nil] * 3, Array.new(3) { Thread.new { buffer.close } }.map(&:value)
    end
  end

  def test_each_thread_and_fiber_gets_its_own_failure
    threads = Array.new(3) do |number|
      Thread.new do
        Array.new(rounds(100)) do
          fiber = Fiber.new { assert_raises(Error) { kernel("absent#{number}") } }
          fiber.resume.message[/absent\d/]
        end
      end
    end
    assert_equal [%w[absent0], %w[absent1], %w[absent2]], threads.map { _1.value.uniq }
  end
end
