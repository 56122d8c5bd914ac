# frozen_string_literal: true

class BufferTest < TestCase
  def test_bytes_of_every_size_come_back_as_a_binary_string
    [0, 1, 23, 1024, 1025, 1 << 20].each do |size|
      bytes = Buffer.from_host(pattern(size), &:to_bytes)
      assert_equal [pattern(size), Encoding::BINARY], [bytes, bytes.encoding]
    end
  end

  def test_a_string_that_was_read_knows_whether_it_is_ascii
    [8, LONG].each do |size|
      Buffer.new(size) do |buffer|
        refute_predicate buffer.fill(200).to_bytes, :ascii_only?
        assert_predicate buffer.fill(65).to_bytes, :ascii_only?
      end
    end
  end

  def test_a_whole_pointer_is_copied_at_a_checked_offset
    buffer = Buffer.from_host("......")
    host = FFI::MemoryPointer.new(2).put_bytes(0, "ab")

    assert_same buffer, buffer.write(host, offset: 3)
    assert_same host, buffer.read_into(host, offset: 2)
    assert_equal ".a", host.read_bytes(2)
    { 5 => RangeError, -1 => RangeError, 1 << 64 => RangeError,
      1.0 => TypeError }.each do |at, kind|
      assert_raises(kind) { buffer.write(host, offset: at) }
      assert_raises(kind) { buffer.read_into(host, offset: at) }
    end
  end

  def test_offsets_and_sizes_choose_the_part
    buffer = Buffer.from_host("........")
    buffer.write("abcd", offset: 1, size: 2).fill(45, offset: 6)
    buffer.copy_from(Buffer.from_host("wxyz"), offset: 4, source_offset: 3)
    assert_equal ".ab.z.--", buffer.to_bytes
    assert_equal "b.z", buffer.to_bytes(offset: 2, size: 3)
  end

  def test_a_copy_beyond_the_buffer_is_refused_and_changes_nothing
    buffer = Buffer.from_host("abcd")
    [nil, Stream.new].each do |stream|
      assert_raises(RangeError) { buffer.write("12345", stream:) }
      assert_raises(RangeError) { buffer.write("1", offset: -1, stream:) }
      assert_raises(RangeError) { buffer.write("12", offset: (1 << 64) - 1, stream:) }
      assert_raises(RangeError) { buffer.to_bytes(size: 1 << 60, stream:) }
      assert_raises(RangeError) { buffer.to_bytes(offset: 5, stream:) }
      assert_raises(RangeError) { buffer.read_into(FFI::MemoryPointer.new(5), stream:) }
      assert_raises(RangeError) { buffer.copy_from(Buffer.new(5), stream:) }
      assert_raises(RangeError) { buffer.fill(256, stream:) }
    end
    assert_equal "abcd", buffer.to_bytes
  end

  def test_a_copy_beyond_the_hosts_memory_is_refused
    buffer = Buffer.new(8)
    fiddle = Fiddle::Pointer.malloc(4, Fiddle::RUBY_FREE)
    ["abcd", FFI::MemoryPointer.new(4), fiddle].each do |host|
      assert_fails(RangeError, /has 4 bytes/) { buffer.write(host, size: 5) }
    end
    assert_fails(RangeError, /has 4 bytes/) { buffer.read_into(fiddle, size: 5) }
  end

  def test_host_memory_is_an_address_a_pointer_or_has_to_ptr
    memory = host_copy("abcd")
    holder = Struct.new(:to_ptr).new(memory)
    [memory, memory.address, Fiddle::Pointer.new(memory.address), holder].each do |host|
      memory.put_bytes(0, "abcd")
      buffer = Buffer.from_host(host, size: 4)
      assert_same host, buffer.fill(45, size: 1).read_into(host, size: 4)
      assert_equal "-bcd", memory.read_bytes(4)
    end
  end

  def test_a_bare_address_needs_a_size
    assert_fails(ArgumentError, /give `size:`/) { Buffer.new(4).write(host_copy("abcd").address) }
  end

  def test_freed_fiddle_memory_is_refused
    freed = Fiddle::Pointer.malloc(4, Fiddle::RUBY_FREE).tap(&:call_free)
    assert_fails(ArgumentError, /freed/) { Buffer.new(4).write(freed) }
  end

  def test_reading_into_a_string_leaves_those_that_shared_its_bytes_alone
    original = ("a" * LONG).freeze
    target = original.dup
    assert_same target, Buffer.from_host("é" * LONG).read_into(target)
    assert_equal ["a" * LONG, "é" * LONG], [original, target]
  end

  def test_a_frozen_string_is_no_target
    assert_raises(FrozenError) { Buffer.from_host("abcd").read_into("wxyz") }
  end

  def test_a_refused_read_leaves_the_string_as_it_was
    target = +"kept"
    assert_raises(RangeError) { Buffer.new(4).read_into(target, size: 5) }
    assert_equal "kept", target
  end

  def test_writing_leaves_the_string_changeable
    data = +"abcd"
    Buffer.from_host(data)
    assert_equal "abcde", data << "e"
  end

  def test_queued_copies_arrive
    Stream.new(non_blocking: true) do |stream|
      source = Buffer.from_host(pattern(LONG), stream:)
      pinned = Buffer.pinned(LONG)
      memory = FFI::MemoryPointer.new(LONG)
      source.read_into(pinned, stream:).read_into(memory, stream:)
      assert_equal pattern(LONG), source.to_bytes(stream:)
      assert_equal [pattern(LONG)] * 2, [pinned.host_pointer, memory].map { _1.read_bytes(LONG) }
    end
  end

  def test_the_host_reaches_managed_and_pinned_memory_in_place
    buffers = [Buffer.managed(4), Buffer.pinned(4, portable: true, mapped: true),
               Buffer.pinned(4, write_combined: true)]
    assert_equal %i[managed pinned pinned], buffers.map(&:kind)
    buffers.each do |buffer|
      buffer.host_pointer.put_bytes(0, "abcd")
      assert_equal "abcd", buffer.to_bytes
      assert_raises(IndexError) { buffer.host_pointer.read_bytes(5) }
    end
    assert_fails(TypeError, /to_bytes/) { Buffer.new(4).host_pointer }
  end

  def test_registered_memory_is_pinned_in_place
    memory = host_copy(pattern(LONG))
    Buffer.register(memory, mapped: true) do |buffer|
      assert_equal [:pinned, pattern(LONG)], [buffer.kind, buffer.to_bytes]
      assert_equal memory.address, buffer.host_pointer.address
    end
    assert_raises(TypeError) { Buffer.register(+"a String can move") }
  end

  def test_foreign_device_memory_is_wrapped_without_being_owned
    owner = Buffer.from_host("abcd")
    [owner.address, owner.to_ptr, Fiddle::Pointer.new(owner.address), owner].each do |foreign|
      assert_equal "abcd", Buffer.wrap(foreign, 4, &:to_bytes)
    end
    assert_raises(ArgumentError, TypeError) { Buffer.wrap(host_copy("host")) }
  end

  def test_a_view_shares_memory_and_ends_with_its_owner
    owner = Buffer.from_host("abcdef")
    view = owner.view(1, 4).view(1)
    view.fill(45)
    assert_equal ["ab---f", 3, owner.address + 2], [owner.to_bytes, view.size, view.address]
    assert_raises(RangeError) { owner.view(4, 3) }
    owner.close
    assert_raises(ClosedError) { view.to_bytes }
  end

  def test_a_view_and_a_pointer_keep_their_buffer_alive
    view, pointer = apart { [Buffer.from_host("abcd").view(2), Buffer.from_host("wxyz").to_ptr] }
    settle
    assert_equal %w[cd wxyz], [view.to_bytes, Buffer.wrap(pointer).to_bytes]
  end

  def test_a_pool_allocates_and_frees_in_stream_order
    MemoryPool.new do |pool|
      stream = Stream.new
      pool.set_attribute(:release_threshold, 1 << 40)
      buffer = pool.allocate(LONG, stream:)
      assert_equal "\7" * LONG, buffer.fill(7, stream:).to_bytes(stream:)
      assert_operator pool.attribute(:used_current), :>=, LONG
      2.times { buffer.close(stream:) }
      stream.synchronize
      assert_equal [0, 1 << 40], pool.trim.attributes.values_at(:used_current, :release_threshold)
    end
  end

  def test_the_current_pool_serves_stream_ordered_buffers_though_nobody_holds_it
    pool = apart { WeakRef.new(MemoryPool.new(Device.current).make_current) }
    settle
    Buffer.new(LONG, stream: Stream.new) { assert_operator pool.attribute(:used_current), :>, 0 }
    refute_equal pool.to_ptr, Device.current.default_pool.to_ptr
  ensure
    Device.current.default_pool.make_current
  end

  def test_only_a_stream_ordered_buffer_is_closed_on_a_stream
    buffer = Buffer.from_host("abcd")
    [Buffer.wrap(buffer.address, 4), buffer.view(0, 1), buffer].each do |refused|
      error = assert_raises(ArgumentError) { refused.close(stream: Stream.new) }
      assert_match(/only .* a pool/, error.message)
    end
    assert_equal [false, "abcd"], [buffer.closed?, buffer.to_bytes]
  end

  def test_too_large_an_allocation_is_a_typed_error
    error = assert_raises(OutOfMemoryError) { with_stress(false) { Buffer.new(1 << 50) } }
    assert_equal ["cuhitch_buffer_create", "CUDA_ERROR_OUT_OF_MEMORY", :driver, 2, ""],
                 [error.operation, error.name, error.domain, error.code, error.log]
    assert_match(/\Acuhitch_buffer_create: .*memory/i, error.message)
  end
end
