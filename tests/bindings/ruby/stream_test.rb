# frozen_string_literal: true

class StreamTest < TestCase
  def test_a_stream_has_its_settings
    stream = Stream.new(non_blocking: true, priority: -1)
    assert_equal [true, -1, Device.current], [stream.non_blocking?, stream.priority, stream.device]
    assert_predicate stream.synchronize, :done?
    refute_predicate Stream.new, :non_blocking?
  end

  def test_the_default_stream_cannot_be_closed
    Stream.default.close
    assert_equal [false, 0], [Stream.default.closed?, Stream.default.synchronize.native]
  end

  def test_a_stream_is_an_address_a_pointer_or_has_to_ptr
    stream = Stream.new
    holder = Struct.new(:to_ptr).new(stream.to_ptr)
    [stream.native, stream.to_ptr, Fiddle::Pointer.new(stream.native), holder].each do |foreign|
      assert_equal stream.native, Stream.wrap(foreign, &:native)
      assert_equal "abcd", Buffer.from_host("abcd", stream: foreign).to_bytes(stream: foreign)
      assert_predicate Event.new.record(stream: foreign).synchronize, :done?
    end
    assert_predicate stream, :done?
  end

  def test_zero_and_null_are_the_default_stream
    [0, FFI::Pointer::NULL, Fiddle::NULL].each do |stream|
      assert_equal "abcd", Buffer.from_host("abcd", stream:).to_bytes(stream:)
    end
  end

  def test_events_time_the_work_between_them
    stream = Stream.new
    start = Event.new.record(stream:)
    Buffer.new(1 << 20).fill(1, stream:)
    finish = Event.new(blocking: true).record(stream:).synchronize
    assert_operator start.elapsed_time(finish), :>, 0
    refute_predicate start.to_ptr, :null?
  end

  def test_an_event_without_timing_cannot_be_timed
    start = Event.new(disable_timing: true).record
    assert_fails(ArgumentError, /timing/) { start.elapsed_time(Event.new.record.synchronize) }
  end

  def test_a_stream_waits_for_another_through_an_event
    first, second = Array.new(2) { Stream.new(non_blocking: true) }
    buffer = Buffer.new(LONG).fill(0).fill(9, stream: first)
    assert_equal "\t" * LONG, buffer.to_bytes(stream: second.wait(Event.new.record(stream: first)))
  end

  def test_a_graph_runs_its_work_only_when_launched
    buffer = Buffer.from_host("....")
    graph = Stream.new.capture { |stream| buffer.fill(45, size: 2, stream:) }
    assert_equal ["....", "#<Cuhitch::Graph>"], [buffer.to_bytes, graph.inspect]
    graph.launch
    assert_equal "--..", buffer.to_bytes
    2.times { graph.close }
    assert_raises(ClosedError) { graph.launch }
  end

  def test_a_graph_keeps_the_memory_that_it_uses
    result = Buffer.new(LONG)
    stream = Stream.new
    graph = apart do
      middle = Buffer.new(LONG)
      source = Buffer.register(host_copy(pattern(LONG)))
      stream.capture do
        result.copy_from(middle.write(source.host_pointer, stream:), stream:)
      end
    end
    settle
    graph.launch(stream:)
    assert_equal pattern(LONG), result.to_bytes(stream:)
  end

  def test_a_graph_keeps_a_buffer_that_is_closed
    source, target = %w[abcd ....].map { Buffer.from_host(_1) }
    graph = Stream.new.capture { |stream| source.view(0) { target.copy_from(_1, stream:) } }
    source.close
    Buffer.from_host("wxyz")
    graph.launch
    assert_equal "abcd", target.to_bytes
  end

  def test_a_copy_between_addresses_is_only_queued
    device = Buffer.new(4)
    source, target = Array.new(2) { Buffer.pinned(4) }
    source.host_pointer.write_bytes("abcd")
    Stream.new do |stream|
      Cuhitch.copy(device.address, source.address, 4, stream:)
      Cuhitch.copy(target.host_pointer, device, 4, stream:)
      stream.synchronize
    end
    assert_equal "abcd", target.host_pointer.read_bytes(4)
    assert_fails(RangeError, /target has 4 bytes/) { Cuhitch.copy(device, source.address, 5) }
  end

  def test_an_exception_ends_the_capture
    stream = Stream.new
    assert_raises(IOError) { stream.capture { raise IOError } }
    refute_predicate stream.synchronize, :capturing?
  end

  def test_a_string_is_not_read_during_a_capture
    buffer = Buffer.new(4)
    assert_fails(ArgumentError, /captured/) { Stream.new.capture { buffer.to_bytes(stream: _1) } }
  end

  def test_garbage_that_is_collected_during_a_capture_does_not_spoil_it
    buffer = Buffer.from_host("....")
    garbage = apart { [Buffer.new(4), Buffer.pinned(4), Cuhitch::Module.new(program)] }
    graph = Stream.new.capture do |stream|
      garbage.clear
      2.times { GC.start }
      buffer.fill(45, stream:)
    end
    graph.launch
    assert_equal "----", buffer.to_bytes
  end
end
