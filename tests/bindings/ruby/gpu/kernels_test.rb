# frozen_string_literal: true

class KernelsTest < TestCase
  class Pair < FFI::Struct
    layout :first, :int, :second, :float
  end

  def test_a_kernel_scales_floats
    x = floats(*1..1000)
    kernel("scale").call(2.0, x, 1000, grid: 4, block: 256).call(2, x, 1000, grid: 4, block: 256)
    assert_equal (1..1000).map { _1 * 4.0 }, x.to_bytes.unpack("e*")
  end

  def test_every_kind_of_argument_arrives
    out = Buffer.new(72)
    echo = kernel("echo")
    echo.call(out, -128, 65_535, -7, (1 << 64) - 1, true, 9.0, [3, 4].pack("le"), nil,
              grid: 1, block: 1)
    assert_equal [-128, 65_535, -7, -1, 1, 9, 3, 4, 1], out.to_bytes.unpack("q*")
    pair = Pair.new.tap { _1[:first] = 5 }
    echo.call(out.address, 1, 2, 3, 4, false, 8, pair, out.to_ptr, grid: 1, block: 1)
    assert_equal [1, 2, 3, 4, 0, 8, 5, 0, 0], out.to_bytes.unpack("q*")
  end

  def test_the_shape_arrives
    out = Buffer.new(28)
    kernel("shape").call(out, grid: [2, 3, 4], block: [5, 6], shared_memory: 60_000)
    assert_equal [2, 3, 4, 5, 6, 1, 60_000], out.to_bytes.unpack("L*")
  end

  def test_threads_share_a_kernel_without_mixing_their_arguments
    add = kernel("add")
    count = rounds(2000)
    threads = (1..4).map do |amount|
      Thread.new do
        total = Buffer.new(4).fill(0)
        stream = Stream.new
        count.times { add.call(total, amount, grid: 1, block: amount, stream:) }
        total.to_bytes(stream:).unpack1("l")
      end
    end
    assert_equal [1, 4, 9, 16].map { _1 * count }, threads.map(&:value)
  end

  def test_a_kernel_sees_the_variable_that_the_host_reads_and_writes
    Cuhitch.compile(KERNELS) do |program|
      assert_equal [1, 2, 3, 4], program.global_variable("table").to_bytes.unpack("l*")
      program.global_variable("table").write([100].pack("l"))
      program.kernel("sum_table").call(out = Buffer.new(4), grid: 1, block: 1)
      assert_equal 109, out.to_bytes.unpack1("l")
    end
  end

  def test_a_graph_replays_its_launches
    total = Buffer.new(4).fill(0)
    add = kernel("add")
    graph = Stream.new.capture do |stream|
      [1, 20].each { add.call(total, _1, grid: 1, block: 1, stream:) }
    end
    3.times { graph.launch }
    assert_equal 63, total.to_bytes.unpack1("l")
  end

  def test_linked_code_runs
    caller, callee = [CompileTest::CALLER, CompileTest::CALLEE].map do |source|
      Cuhitch.compile(source, options: ["-rdc=true"])
    end
    Linker.new.add(caller).add(callee).link.kernel("k").call(out = Buffer.new(4), grid: 1, block: 1)
    assert_equal 7, out.to_bytes.unpack1("l")
  end

  def test_collecting_a_running_kernels_buffer_neither_frees_it_nor_stalls_ruby
    flag, result = Array.new(2) { Buffer.pinned(4, mapped: true).fill(0) }
    signal = flag.host_pointer
    stream = Stream.new(non_blocking: true)
    waiter = kernel("wait_for")
    settle
    apart do
      middle = Buffer.new(4)
      waiter.call(flag, middle, grid: 1, block: 1, stream:)
      result.copy_from(middle, stream:).size
    end
    3.times { GC.start || sleep(0.02) }
    signal.write_int(42)
    assert_equal 42, result.to_bytes(stream:).unpack1("l")
  end

  def test_the_runtime_shares_memory_and_streams_with_the_objects
    out = FFI::MemoryPointer.new(:pointer)
    stream = Stream.new
    Raw.check(:cudaMalloc, out, 4)
    three = FFI::MemoryPointer.new(:float).write_float(3.0)
    Raw.check(:cudaMemcpyAsync, out.read_pointer, three, 4, Raw::CudaMemcpyDefault, stream)
    kernel("scale").call(2.0, out.read_pointer, 1, grid: 1, block: 1, stream: stream.native)
    assert_equal [6.0], Buffer.wrap(out.read_pointer, 4) { _1.to_bytes(stream:) }.unpack("e")
    Raw.check(:cudaFree, out.read_pointer)
    Raw.check(:cudaGetDeviceProperties, properties = Raw::CudaDeviceProp.new, 0)
    assert_equal Device.new(0).info[:multiprocessor_count], properties[:multiProcessorCount]
  end
end
