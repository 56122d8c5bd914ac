# frozen_string_literal: true

class LaunchTest < TestCase
  def test_a_kernel_describes_itself
    scale = kernel(:scale)
    assert_equal [[:float, 4, 0], [:pointer, 8, 8], [:signed, 4, 16]], scale.parameters.map(&:to_a)
    assert_equal scale.attribute(0), scale.attribute(:max_threads_per_block)
    assert_includes 32..1024, scale.suggest_block_size.block_size
    scale.set_attribute(:max_dynamic_shared_memory, 1024)
    assert_equal 1024, scale.attribute(:max_dynamic_shared_memory)
  end

  def test_arguments_that_do_not_fit_are_refused_before_and_after_a_good_launch
    scale = kernel("scale")
    x = floats(1)
    refusals = { ArgumentError => [[2.0, x], [2.0, x, 1, 1], []],
                 TypeError => [[2.0, x, 1.5], [x, x, 1], [2.0, 2.0, 1], [2.0, [1.0], 1],
                               [:two, x, 1], [2.0, Event.new, 1], [2.0, "12345678".b, 1],
                               [2.0, host_copy("host"), 1], [2.0, x, "1024"]],
                 RangeError => [[2.0, x, 1 << 31], [2.0, x, 1 << 63], [2.0, x, -(1 << 64)]] }
    refusals.each do |type, lists|
      lists.each do |arguments|
        assert_raises(type, arguments.inspect) { scale.call(*arguments, grid: 1, block: 1) }
        scale.call(1.0, x, 1, grid: 1, block: 1)
      end
    end
  end

  def test_a_refusal_names_the_argument_and_the_kernel
    assert_fails(TypeError, /argument 2 of add .* not Symbol/) do
      kernel("add").call(nil, :one, grid: 1, block: 1)
    end
  end

  def test_host_memory_is_an_argument_only_while_it_is_pinned
    add = kernel("add")
    host = FFI::MemoryPointer.new(LONG)
    [host, Fiddle::Pointer.new(host.address)].each do |pointer|
      assert_fails(TypeError, /argument 1 of add\(.*\) points to host memory/) do
        add.call(pointer, 1, grid: 1, block: 1)
      end
    end
    Buffer.register(host, mapped: true) { assert_same add, add.call(host, 1, grid: 1, block: 1) }
  end

  def test_a_shape_that_does_not_fit_is_refused
    nothing = kernel("nothing")
    { TypeError => [1.5, "1", nil, [1, nil], Float::NAN], RangeError => [-1, 1 << 32],
      ArgumentError => [[], [1, 1, 1, 1]] }.each do |type, grids|
      grids.each { |grid| assert_raises(type, grid.inspect) { nothing.call(grid:, block: 1) } }
    end
    assert_raises(ArgumentError, RangeError) { nothing.call(grid: 0, block: 1) }
    assert_raises(RangeError) { nothing.call(grid: 1, block: 2048) }
    assert_raises(TypeError) { nothing.call(grid: 1, block: 1, stream: "0") }
  end

  if Cuhitch.extension?
    # In a process of its own: once CUDA has a callback in Ruby, each launch gives the lock away.
    def test_a_launch_allocates_at_most_its_argument_list
      assert_operator Integer(run_script(<<~RUBY)), :<=, 2 * 20
        kernel = Cuhitch.compile('extern "C" __global__ void k(float, float*, int) {}').kernel("k")
        x = Cuhitch::Buffer.new(4)
        counts = Array.new(2) do
          before = GC.stat(:total_allocated_objects)
          20.times { |i| kernel.call(1.0, x, i % 2, grid: 1, block: 1 + i) }
          GC.stat(:total_allocated_objects) - before
        end
        p counts.last
      RUBY
    end
  end
end
