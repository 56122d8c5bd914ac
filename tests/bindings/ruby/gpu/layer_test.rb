# frozen_string_literal: true

# The calls that hand-written CUDA layers bind, on whichever runtime is loaded.
class LayerTest < TestCase
  only_once

  SOURCE = 'extern "C" { __device__ int answer = 42; __global__ void k() { int idle; ++answer; } }'

  def test_they_need_only_the_driver
    env = { "CUHITCH_RUNTIME" => "builtin" }
    runner = File.expand_path("../run.rb", __dir__)
    assert_match(/^9 runs, \d+ assertions, 0 failures, 0 errors, 0 skips/,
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
    assert_equal "cudaErrorInvalidDevice", Raw.cudaGetErrorName(101)
  end

  def test_calls_that_describe_the_device
    properties = Raw::CudaDeviceProp.new
    Raw.check(:cudaGetDeviceProperties, properties, 0)
    assert_equal Device.new(0).name, properties[:name].to_ptr.read_string
    total = FFI::MemoryPointer.new(:size_t)
    assert_includes 1..properties[:totalGlobalMem], out(:cudaMemGetInfo, :size_t, total)
    assert_equal properties[:totalGlobalMem], total.read(:size_t)
  end

  def test_calls_that_change_the_device_for_the_whole_process
    assert_equal "4 0 1\n", run_script(<<~RUBY)
      include Cuhitch
      flags, block = FFI::MemoryPointer.new(:uint), FFI::MemoryPointer.new(:pointer)
      Raw.check(:cudaSetDeviceFlags, Raw::CudaDeviceScheduleBlockingSync)
      Raw.check(:cudaMalloc, block, 8)
      Raw.check(:cudaGetDeviceFlags, flags)
      before = Raw.cudaMemset(block.read_pointer, 0, 8)
      Raw.check(:cudaDeviceReset)
      puts [flags.read_uint & 7, before, Raw.cudaFree(block.read_pointer)].join(" ")
    RUBY
  end

  def test_calls_in_a_context_of_the_callers_own
    context = out(:cuCtxCreate, :pointer, nil, 0, out(:cuDeviceGet, :int, 0))
    pinned = out(:cudaMallocHost, :pointer, 8)
    assert_equal context, out(:cuCtxGetCurrent, :pointer)
    Raw.check(:cudaFreeHost, pinned)
  ensure
    Raw.check(:cuCtxDestroy, context) if context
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

  # In a process of its own, since destroying a pool can hang the threads of other tests.
  def test_calls_on_a_pool_of_the_callers_own
    assert_equal "[8192, 4096]\n", run_script(<<~RUBY)
      include Cuhitch
      out = ->(call, *rest) { FFI::MemoryPointer.new(:pointer).tap { Raw.check(call, _1, *rest) }.read_pointer }
      properties = Raw::CudaMemPoolProps.new
      properties[:allocType] = Raw::CudaMemAllocationTypePinned
      properties[:location][:type] = Raw::CudaMemLocationTypeDevice
      pool = out.call(:cudaMemPoolCreate, properties)
      asked = [Raw::CudaMemPoolAttrReleaseThreshold, Raw::CudaMemPoolAttrUsedMemCurrent]
      Raw.check(:cudaMemPoolSetAttribute, pool, asked.first, [8192].pack("Q"))
      Raw.check(:cudaDeviceSetMemPool, 0, pool)
      block = out.call(:cudaMallocAsync, 4096, nil)
      p(asked.map { |what| ("0" * 8).tap { Raw.check(:cudaMemPoolGetAttribute, pool, what, _1) }.unpack1("Q") })
      Raw.check(:cudaFreeAsync, block, nil)
      Raw.check(:cudaDeviceSynchronize)
      Raw.check(:cudaDeviceSetMemPool, 0, out.call(:cudaDeviceGetDefaultMemPool, 0))
      Raw.check(:cudaMemPoolDestroy, pool)
    RUBY
  end

  def test_calls_that_compile_link_and_load
    Raw.check(:cudaFree, nil)
    log, ptx, cubin = compiled
    assert_match(/"idle".*\.entry k/m, log + ptx)
    Dir.mktmpdir do |folder|
      File.binwrite(file = File.join(folder, "k.cubin"), cubin)
      image = linked(:cuLinkAddData, cubin, cubin.bytesize, "k.cubin")
      File.binwrite(file, linked(:cuLinkAddFile, file))
      modules = [out(:cuModuleLoad, :pointer, file), out(:cuModuleLoadData, :pointer, image)]
      assert_equal([42, 42], modules.map { answer_of(_1) })
    end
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

  def compiled
    assert_operator out(:nvrtcVersion, :int, FFI::MemoryPointer.new(:int)), :>=, 11
    place = FFI::MemoryPointer.new(:pointer)
    Raw.check(:nvrtcCreateProgram, place, SOURCE, "k.cu", 0, nil, nil)
    target = "-arch=sm_#{Device.new(0).compute_capability.join}"
    Raw.check(:nvrtcCompileProgram, place.read_pointer, 2, [target, "-rdc=true"])
    %w[ProgramLog PTX CUBIN].map { part(place.read_pointer, _1) }
  ensure
    Raw.check(:nvrtcDestroyProgram, place)
  end

  def part(program, name)
    size = FFI::MemoryPointer.new(:size_t)
    Raw.check(:"nvrtcGet#{name}Size", program, size)
    ("\0".b * size.read(:size_t)).tap { Raw.check(:"nvrtcGet#{name}", program, _1) }
  end

  def linked(adding, *input)
    state, image, size = Array.new(3) { FFI::MemoryPointer.new(:pointer) }
    Raw.check(:cuLinkCreate, 0, nil, nil, state)
    Raw.check(adding, state.read_pointer, Raw::CU_JIT_INPUT_CUBIN, *input, 0, nil, nil)
    Raw.check(:cuLinkComplete, state.read_pointer, image, size)
    image.read_pointer.read_bytes(size.read(:size_t))
  ensure
    Raw.check(:cuLinkDestroy, state.read_pointer)
  end

  def answer_of(loaded)
    refute_predicate out(:cuModuleGetFunction, :pointer, loaded, "k"), :null?
    address = out(:cuModuleGetGlobal, :pointer, nil, loaded, "answer")
    out(:cudaMemcpy, :int, address, 4, Raw::CudaMemcpyDeviceToHost)
  ensure
    Raw.check(:cuModuleUnload, loaded)
  end

  def out(function, type, *arguments)
    place = FFI::MemoryPointer.new(type)
    Raw.check(function, place, *arguments)
    place.read(type)
  end
end
