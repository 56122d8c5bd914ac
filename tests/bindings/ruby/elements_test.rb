# frozen_string_literal: true

class ElementsTest < TestCase
  def test_numbers_come_back_as_they_went
    { int8: [-128, 127], uint16: [0, 65_535], int32: [], uint64: [(2**64) - 1],
      float32: [0.5, -Float::INFINITY], float64: [0.1] }.each do |type, values|
      buffer = Buffer.from_array(values, type)
      assert_equal [type, values], [buffer.type, buffer.to_a]
    end
  end

  def test_a_number_that_pack_would_bend_is_refused
    assert_fails(RangeError, /128/) { Buffer.from_array([1, 128], :int8) }
    assert_fails(TypeError, /Float/) { Buffer.from_array([1.5], :int32) }
    assert_fails(RangeError, /float32/) { Buffer.from_array([1e39], :float32) }
    assert_fails(TypeError, /nil/) { Buffer.from_array([nil], :float64) }
    assert_fails(ArgumentError, /choose from/) { Buffer.from_array([1], :float) }
    assert_fails(TypeError, /no element type/) { Buffer.new(4).to_a }
    assert_fails(ArgumentError, /whole number/) { Buffer.new(6, type: :int32) }
  end

  def test_a_view_keeps_the_type_of_whole_elements_or_takes_another
    buffer = Buffer.from_array([1, 2], :int32)
    assert_equal [[2], nil], [buffer.view(4).to_a, buffer.view(1, 4).type]
    assert_equal [1, 0, 2, 0], buffer.view(0, type: :int16).to_a
  end

  def test_a_shape_covers_the_whole_buffer
    buffer = Buffer.new(24, type: :float32, shape: [2, 3])
    assert_equal [[2, 3], nil, [1, 4]],
                 [buffer, buffer.view(0), buffer.view(8, shape: [1, 4])].map(&:shape)
    assert_fails(ArgumentError, /\[2, 2\] of float32.* 24 bytes/) { buffer.view(0, shape: [2, 2]) }
    assert_raises(ArgumentError) { Buffer.new(6, shape: [-2, -3]) }
    assert_raises(TypeError) { Buffer.new(6, shape: 6) }
  end

  def test_a_launch_refuses_other_elements
    add = kernel("add")
    [Buffer.new(4), Buffer.from_array([0], :uint32)].each { add.call(_1, 1, grid: 1, block: 1) }
    assert_fails(TypeError, /argument 1 of add\(.*\) is an array of float64.* int32/) do
      add.call(Buffer.from_array([0], :float64), 1, grid: 1, block: 1)
    end
  end

  def test_an_io_buffer_is_read_and_filled_in_place
    source, target = capture_io_warning { Array.new(2) { IO::Buffer.new(4) } }
    source.set_string("abcd")
    [nil, Stream.new].each do |stream|
      target.clear(46)
      Buffer.from_host(source, stream:).read_into(target, size: 3, stream:)
      assert_equal "abc.", target.get_string
    end
    assert_raises(RangeError) { Buffer.new(2).read_into(target) }
    refute_predicate target, :locked?
  end

  def test_a_copy_between_other_elements_is_refused
    require_arrays
    buffer = Buffer.from_array([5, 6, 7, 8], :float32)
    doubles = Numo::DFloat[1, 2]
    [-> { buffer.write(doubles) }, -> { Buffer.from_host(doubles, type: :float32) },
     -> { buffer.copy_from(Buffer.new(16, type: :float64)) },
     -> { Buffer.new(16, type: :float64).read_into(buffer) }].each do |copy|
      assert_fails(TypeError, /source has float64 and the target has float32/, &copy)
    end
    assert_equal [5, 6, 7, 8], buffer.to_a
  end

  def test_a_numo_array_goes_in_and_out_with_its_type
    require_arrays
    buffer = Buffer.from_host(Numo::SFloat[1, 2, 3, 4])
    assert_equal [:float32, [1, 2, 3, 4]], [buffer.type, buffer.to_a]
    result = buffer.write(Numo::SFloat[9]).to_numo([2, 2])
    assert_equal [Numo::SFloat, [[9, 2], [3, 4]]], [result.class, result.to_a]
    assert_equal [2, 2], Buffer.from_host(result).shape
    assert_raises(TypeError) { Buffer.from_host(Numo::RObject[1]) }
  end

  private

  # Ruby warns once that the class is experimental.
  def capture_io_warning
    result = nil
    capture_io { result = yield }
    result
  end
end
