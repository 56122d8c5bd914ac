# frozen_string_literal: true

class NArraysTest < TestCase
  def setup
    require_arrays
    super
  end

  def test_a_read_into_other_elements_is_refused
    assert_fails(TypeError, /source has float64 and the target has float32/) do
      Buffer.new(16, type: :float64).read_into(Numo::SFloat.new(4))
    end
  end

  def test_a_copy_on_a_stream_has_the_numbers_that_the_array_had
    stream = Stream.new
    array = Numo::SFloat[1, 2]
    buffer = Buffer.from_host(array, stream:)
    array.store(Numo::SFloat[3, 4])
    assert_equal [1, 2], buffer.to_numo(stream:).to_a
  end

  def test_the_driver_reads_and_writes_a_contiguous_arrays_own_memory
    source = Numo::Int32[1, 2, 3, 4][1..]
    target = Numo::Int32[0, 0, 0, 0, 0]
    view = target[2..]
    [source, view].product(%i[to_binary store]) do |array, copier|
      array.define_singleton_method(copier) { |*| raise "it was copied on the host" }
    end
    assert_same view, Buffer.from_host(source).read_into(view)
    assert_equal [0, 0, 2, 3, 4], target.to_a
  end

  def test_a_view_with_gaps_is_copied_by_its_elements
    array = Numo::Int32[1, 2, 3, 4]
    Buffer.from_host(array[(0..3).step(2)]).read_into(array[(1..3).step(2)])
    assert_equal [1, 1, 3, 3], array.to_a
  end

  def test_an_empty_array_goes_in_and_out
    buffer = Buffer.from_host(Numo::SFloat.new(0))
    assert_equal [0, [0], [0, 3]], [buffer.size, buffer.to_numo.shape, buffer.to_numo([0, 3]).shape]
  end

  def test_an_array_that_is_frozen_too_large_or_without_data_is_refused
    buffer = Buffer.from_array([1, 2], :int32)
    frozen = Numo::Int32[7, 8].freeze
    assert_raises(RuntimeError) { buffer.read_into(frozen) }
    assert_equal [7, 8], Buffer.from_host(frozen).to_a
    assert_raises(RangeError) { buffer.read_into(Numo::Int32.new(3)) }
    assert_raises(ArgumentError) { buffer.read_into(Numo::Int32.new(2), size: 4) }
    assert_fails(RuntimeError, /unallocated/) { buffer.write(Numo::Int32.new(2)) }
    assert_nil $! # rubocop:disable Style/SpecialGlobalVars
  end

  def test_a_cumo_array_is_a_kernels_argument
    array = Cumo::Int32[5, 6]
    kernel("add").call(array[1..], 10, grid: 1, block: 1)
    Cuhitch.synchronize
    return assert_equal [5, 16], array.to_a if DRIVER == "gpu"

    assert_equal array.memory.address + 4, Fake.launch_parameters.unpack1("Q")
  end

  def test_a_cumo_array_is_checked_as_any_array
    add = kernel("add")
    { Cumo::DFloat[1] => /array of float64/, Cumo::Int32[1].freeze => /read-only/,
      Cumo::Int32[1, 2, 3][(0..2).step(2)] => /contiguous/, Cumo::RObject[1] => /means nothing/,
      Numo::Int32[1] => /argument 1 of add must be/ }.each do |array, message|
      assert_fails(TypeError, message) { add.call(array, 1, grid: 1, block: 1) }
    end
    assert_same add, add.call(Cumo::Int32.new(0), 1, grid: 0, block: 1)
  end

  def test_a_process_exits_while_a_graph_keeps_a_cumo_array
    arrays = "#{__dir__}/support/arrays"
    assert_equal "2\n", run_script(<<~RUBY)
      require #{built_extension(arrays).inspect}
      require "#{arrays}/stand_ins"
      kernel = Cuhitch.compile('extern "C" __global__ void k(int*) {}').kernel("k")
      array = Cumo::Int32[1]
      $graph = Cuhitch::Stream.new.capture { kernel.call(array, grid: 1, block: 1, stream: _1) }
      sleep 0.01
      p Thread.list.size
    RUBY
  end

  if DRIVER == "fake"
    def test_a_cumo_array_outlasts_a_kernel_on_another_stream_and_no_more
      add = kernel("add")
      stream = Stream.new(non_blocking: true)
      launch = ->(argument) { add.call(argument, 1, grid: 1, block: 1, stream:) }
      array = Fake.holding_work do
        weak = apart { WeakRef.new(Cumo::Int32[1].tap(&launch)) }
        with_stress(false) { 3.times { GC.start } }
        assert_predicate weak, :weakref_alive?
        weak
      end
      assert_eventually("the array is let go") { !array.weakref_alive? }
    end
  end
end
