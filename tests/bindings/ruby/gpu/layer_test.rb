# frozen_string_literal: true

# The runtime calls that hand-written CUDA layers bind, on whichever runtime is loaded.
class LayerTest < TestCase
  without_stress

  def test_they_need_only_the_driver
    env = { "CUHITCH_RUNTIME" => "builtin" }
    runner = File.expand_path("../run.rb", __dir__)
    assert_match(/^4 runs, \d+ assertions, 0 failures, 0 errors, 0 skips/,
                 run_ruby(runner, "gpu", "--name", "/LayerTest#test_calls/", env:))
  end

  def test_calls_on_devices_and_errors
    Raw.check(:cudaSetDevice, 0)
    assert_equal [Device.count, 0], [out(:cudaGetDeviceCount, :int), out(:cudaGetDevice, :int)]
    assert_equal 32, out(:cudaDeviceGetAttribute, :int, Raw::CudaDevAttrWarpSize, 0)
    assert_operator out(:cudaRuntimeGetVersion, :int), :>=, 11_000
    assert_operator out(:cudaDriverGetVersion, :int), :>=, 11_000
    assert_equal [101, 101, 101, 0], [Raw.cudaSetDevice(999), Raw.cudaPeekAtLastError,
                                      Raw.cudaGetLastError, Raw.cudaGetLastError]
    assert_equal "invalid device ordinal", Raw.cudaGetErrorString(101)
  end

  def test_calls_on_memory
    block = out(:cudaMalloc, :pointer, 8)
    pinned = out(:cudaHostAlloc, :pointer, 8, Raw::CudaHostAllocPortable)
    Raw.check(:cudaMemcpy, block, "abcdefgh", 8, Raw::CudaMemcpyHostToDevice)
    Raw.check(:cudaMemset, block, "x".ord, 3)
    Raw.check(:cudaMemcpy, pinned, block, 8, Raw::CudaMemcpyDeviceToHost)
    assert_equal "xxxdefgh", pinned.read_bytes(8)
    Raw.check(:cudaFreeHost, pinned)
    Raw.check(:cudaFree, block)
  end

  def test_calls_on_pools
    pool = out(:cudaDeviceGetDefaultMemPool, :pointer, 0)
    host = FFI::MemoryPointer.new(LONG)
    block = out(:cudaMallocFromPoolAsync, :pointer, LONG, pool, nil)
    Raw.check(:cudaHostRegister, host, LONG, 0)
    Raw.check(:cudaMemsetAsync, block, 7, LONG, nil)
    Raw.check(:cudaMemcpyAsync, host, block, LONG, Raw::CudaMemcpyDefault, nil)
    Raw.check(:cudaFreeAsync, block, nil)
    Raw.check(:cudaDeviceSynchronize)
    Raw.check(:cudaHostUnregister, host)
    assert_equal "\7" * LONG, host.read_bytes(LONG)
  end

  def test_calls_on_streams_and_events
    stream = out(:cudaStreamCreate, :pointer)
    events = [out(:cudaEventCreate, :pointer), out(:cudaEventCreateWithFlags, :pointer, 1)]
    events.each { Raw.check(:cudaEventRecord, _1, stream) }
    Raw.check(:cudaEventSynchronize, events.last)
    assert_includes 0.0..1000.0, out(:cudaEventElapsedTime, :float, *events)
    assert_equal [0, 0], [Raw.cudaStreamSynchronize(stream), Raw.cudaStreamQuery(stream)]
    events.each { Raw.check(:cudaEventDestroy, _1) }
    Raw.check(:cudaStreamDestroy, stream)
  end

  private

  def out(function, type, *arguments)
    place = FFI::MemoryPointer.new(type)
    Raw.check(function, place, *arguments)
    place.read(type)
  end
end
