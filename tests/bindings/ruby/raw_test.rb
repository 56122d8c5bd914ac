# frozen_string_literal: true

class RawTest < TestCase
  def setup
    Device.current.make_current
    Raw.functions
    super
  end

  def test_a_raw_call_returns_its_code_and_check_raises
    out = FFI::MemoryPointer.new(:int)
    assert_equal Raw::CUDA_SUCCESS, Raw.cuDeviceGet(out, 0)
    assert_equal Raw::CUDA_ERROR_INVALID_DEVICE, Raw.cuDeviceGet(out, 99)
    assert_nil Raw.check(:cuDeviceGet, out, 0)
    error = assert_raises(Error) { Raw.check(:cuDeviceGet, out, 99) }
    assert_equal ["cuDeviceGet", "CUDA_ERROR_INVALID_DEVICE", :driver, 101],
                 [error.operation, error.name, error.domain, error.code]
  end

  def test_a_call_that_keeps_an_address_refuses_a_string
    buffer = Buffer.from_host("abcd")
    error = assert_raises(TypeError) { Raw.cuMemcpyHtoDAsync(buffer, "wxyz", 4, nil) }
    assert_match(/cuMemcpyHtoDAsync.* keeps the address/, error.message)
    assert_equal "abcd", buffer.to_bytes
    [-> { Raw.cudaGraphAddMemcpyNode1D(nil, nil, nil, 0, buffer, "wxyz", 4, 1) },
     -> { Raw.cuMemcpyBatchAsync([buffer], ["wxyz"], nil, 1, nil, nil, 0, nil) }].each do |call|
      assert_fails(TypeError, /keeps the address/, &call)
    end
  end

  def test_each_library_has_its_own_domain
    error = assert_raises(Error) { Raw.check(:nvrtcVersion, nil, nil) }
    assert_equal [:nvrtc, Raw::NVRTC_ERROR_INVALID_INPUT], [error.domain, error.code]
    assert_equal "cudaErrorMemoryAllocation", Raw.cudaGetErrorName(Raw::CudaErrorMemoryAllocation)
  end

  def test_pointers_are_addresses_pointers_or_buffers
    buffer = Buffer.from_host("abcd")
    out = FFI::MemoryPointer.new(4)
    sources = [buffer, buffer.address, buffer.to_ptr, Fiddle::Pointer.new(buffer.address)]
    [out, out.address, Fiddle::Pointer.new(out.address)].product(sources) do |target, source|
      Raw.check(:cuMemcpyDtoH, out.clear && target, source, 4)
      assert_equal "abcd", out.read_bytes(4)
    end
  end

  def test_a_string_is_an_input_or_an_output
    buffer = Buffer.new(4)
    Raw.check(:cuMemcpyHtoD_v2, buffer, "wxyz", 4)
    out = +"......"
    twin = out.dup
    Raw.check(:cuMemcpyDtoH, out, buffer, 4)
    assert_equal %w[wxyz.. ......], [out, twin]
    assert_raises(FrozenError) { Raw.cuMemcpyDtoH("....", buffer, 4) }
  end

  def test_an_array_of_strings_is_a_list_of_texts
    out = FFI::MemoryPointer.new(:pointer)
    Raw.check(:nvrtcCreateProgram, out, '#include "a.h"', nil, 1, ["int a = ONE;"], ["a.h"])
    assert_equal 0, Raw.nvrtcCompileProgram(out.read_pointer, 2, %w[-DONE=1 -default-device])
    Raw.check(:nvrtcDestroyProgram, out)
  end

  def test_a_class_can_include_it_and_a_module_extend_it
    with_stress(false) do
      type = Class.new { include Raw }
      assert_equal type::CUDA_SUCCESS, type.new.cuInit(0)
      assert_equal 0, ::Module.new { extend Raw }.cuInit(0)
      assert_includes Raw.methods, :cuMemAlloc
    end
  end

  def test_a_getter_checks_its_arguments_on_every_call
    out = FFI::MemoryPointer.new(:int)
    3.times do
      assert_equal [0, 0], [Raw.cuDeviceGet(out, 0), Raw.cuDeviceGet(out.address, 0)]
      assert_raises(TypeError) { Raw.cuDeviceGet(out, 0.5) }
      assert_raises(RangeError) { Raw.cuDeviceGet(out, 1 << 32) }
    end
  end

  def test_wrong_arguments_raise_instead_of_being_bent
    assert_raises(TypeError) { Raw.cuInit(0.5) }
    assert_raises(RangeError) { Raw.cuInit(-1) }
    assert_raises(ArgumentError) { Raw.cuInit }
    assert_raises(NoMethodError) { Raw.cuNothing }
    assert_raises(NameError) { Raw::CU_NOTHING }
    assert_raises(ArgumentError) { Raw.check(:cuNothing) }
    assert_raises(ArgumentError) { Raw.check(:cudaGetErrorName, 0) }
  end

  def test_structs_pass_by_value_and_expose_anonymous_members
    assert_equal [8, 16, 0, 0, 2], Raw.cudaCreateChannelDesc(8, 16, 0, 0, 2).values
    assert_equal [1008, 384],
                 [Raw::CudaDeviceProp.size, Raw::CudaDeviceProp.offset_of(:multiProcessorCount)]
    assert_equal 4, Raw::CUmemLocation.offset_of(:id)
    assert_same Raw::CUDA_MEMCPY2D, Raw::CUDA_MEMCPY2D_v2
  end

  def test_the_constants_that_other_bindings_offer_are_there
    { %i[CudaMemcpyHostToHost CudaMemcpyHostToDevice CudaMemcpyDeviceToHost
         CudaMemcpyDeviceToDevice CudaMemcpyDefault] => [0, 1, 2, 3, 4],
      %i[CudaDeviceScheduleAuto CudaDeviceScheduleSpin CudaDeviceScheduleYield
         CudaDeviceScheduleBlockingSync CudaDeviceMapHost
         CudaDeviceLmemResizeToMax] => [0, 1, 2, 4, 8, 16],
      %i[CudaHostAllocDefault CudaHostAllocPortable CudaHostAllocMapped
         CudaHostAllocWriteCombined] => [0, 1, 2, 4],
      %i[CU_JIT_INPUT_CUBIN CU_JIT_INPUT_PTX CU_JIT_INPUT_FATBINARY CU_JIT_INPUT_OBJECT
         CU_JIT_INPUT_LIBRARY] => [0, 1, 2, 3, 4],
      %i[NVRTC_SUCCESS NVRTC_ERROR_COMPILATION] => [0, 6] }.each do |names, values|
      assert_equal values, names.map { Raw.const_get(_1) }
    end
  end

  def test_every_declaration_can_be_attached_and_has_the_layout_of_c
    with_stress(false) do
      mirror = Cuhitch.const_get(:Built)::Mirror
      declarations = Raw.const_get(:DECLARATIONS)
      assert_equal Raw.functions, Raw.functions.map { declarations.function(_1).name }
      sizes = mirror::STRUCTS.to_h { |name, _| [name, declarations.struct(name).size] }
      assert_equal mirror::STRUCTS.transform_values(&:first), sizes
      assert_empty(Raw.constants.reject { |name| Raw.const_get(name) })
    end
  end
end
