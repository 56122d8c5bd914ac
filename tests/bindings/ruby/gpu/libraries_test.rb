# frozen_string_literal: true

class LibrariesTest < TestCase
  only_once

  Raw = Cuhitch::Raw

  def test_a_gemm_through_raw_is_right
    skip "there is no cuBLAS" unless Cuhitch.function?(:cublasCreate)
    a, b, c = [[1, 2, 3, 4], [5, 6, 7, 8], [0] * 4].map { Buffer.from_array(_1, :float32) }
    handle = FFI::MemoryPointer.new(:pointer)
    one = [1].pack("f")
    Raw.check(:cublasCreate, handle)
    Raw.check(:cublasSgemm, handle.read_pointer, 0, 0, 2, 2, 2, one, a, 2, b, 2, one, c, 2)
    assert_equal [23, 34, 31, 46], c.to_a
    Raw.check(:cublasDestroy, handle.read_pointer)
    refute_predicate Cuhitch.symbol(:cublas, "cublasSgemm_v2"), :null?
  end
end
