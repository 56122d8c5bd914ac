#!/usr/bin/env ruby
# frozen_string_literal: true

# Times the gem's launches and copies on a GPU, beside the driver's own calls in the same process.
# Prints a JSON object a line: the work, the route, its median seconds, and the route to compare
# it with. The gem comes from the load path.
require "cuhitch"
require "json"

ONLY_LAUNCHES = !ARGV.delete("--only-launches").nil?
abort "usage: bench_ruby.rb [--only-launches] path/to/libdirect_launch.so" unless ARGV.size == 1

# The driver's functions, with nothing of cuhitch in between.
module Direct
  extend FFI::Library
  ffi_lib Cuhitch.load(:driver).path, File.expand_path(ARGV.first), FFI::Library::LIBC

  LAUNCH_KERNEL = ffi_libraries.first.find_function("cuLaunchKernel")
  attach_function :direct_launch, %i[pointer pointer uint32 uint32 pointer pointer uint32], :int
  attach_function :cuLaunchKernel, [:pointer, *[:uint32] * 7, *[:pointer] * 3], :int, blocking: true
  attach_function :cuMemcpyHtoD_v2, %i[uint64 pointer size_t], :int
  attach_function :cuMemcpyDtoH_v2, %i[pointer uint64 size_t], :int
  attach_function :cuStreamSynchronize, %i[pointer], :int
  attach_function :cuCtxGetDevice, %i[pointer], :int
  attach_function :calloc, %i[size_t size_t], :pointer
  attach_function :memcmp, %i[pointer pointer size_t], :int
  attach_function :free, %i[pointer], :void

  def self.check(code) = code.zero? || abort("the driver failed with #{code}")
end

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

def median(numbers) = numbers.sort[numbers.size / 2]

# The routes take turns, each going first in turn. The first is the baseline, and the block tidies
# up after each run, off the clock.
def compare(work, routes, rounds, per: 1)
  times = routes.transform_values { [] }
  (0..rounds).each do |round|
    routes.to_a.rotate(round).each do |route, run|
      start = now
      result = run.call
      times[route] << (now - start) unless round.zero?
      yield result if block_given?
    end
  end
  baseline = routes.keys.first
  times.map { |route, all| { work:, route:, seconds: median(all) / per, baseline: } }
end

# Each route adds 1 to a vector of its own in every launch.
class Launches
  SOURCE = <<~CUDA
    extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
      if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
    }
  CUDA
  WORK = Cuhitch.extension? ? "Ruby: launch" : "Ruby: launch, no extension"
  ROUNDS = 101
  BATCH = 300
  ROUTES = { "cuLaunchKernel from C" => :from_c, "cuhitch" => :checked,
             "a changing block size" => :changing, "packing in Ruby" => :packed }.freeze

  def initialize
    @kernel = Cuhitch.compile(SOURCE).kernel("saxpy")
    @stream = Cuhitch::Stream.new(non_blocking: true)
    @x = Cuhitch::Buffer.from_host([1.0].pack("e") * 32)
  end

  def measure
    vectors = ROUTES.transform_values { Cuhitch::Buffer.new(@x.size).fill(0) }
    routes = ROUTES.to_h { |route, method| [route, send(method, @x, vectors[route])] }
    rows = compare(WORK, routes, ROUNDS, per: BATCH) { @stream.synchronize }
    wrong = vectors.reject { |_, y| y.to_bytes.unpack("e*").all?((ROUNDS + 1) * BATCH) }
    wrong.empty? ? rows : abort("wrong sums from #{wrong.keys.join(", ")}")
  end

  # Up to the wait at the end, which has to give the lock away.
  def measure_beside_a_busy_thread
    run = checked(@x, Cuhitch::Buffer.new(@x.size))
    beside = lambda do
      busy = Thread.new { loop { nil } }
      100.times { run.call }
    ensure
      busy.kill.join
    end
    routes = { "alone" => -> { 100.times { run.call } }, "beside a busy thread" => beside }
    compare("Ruby: 30,000 launches", routes, 3, per: 100 * BATCH) { @stream.synchronize }
  end

  private

  # Room for four values of 8 bytes, and the list of their addresses.
  def slots
    values = FFI::MemoryPointer.new(:uint64, 4)
    [values, FFI::MemoryPointer.new(:pointer, 4).write_array_of_pointer((0..3).map { values[_1] })]
  end

  def from_c(x, y)
    values, list = slots
    values.put_bytes(0, [1.0, x.address, y.address, 32].pack("ex4QQl"))
    arguments = [Direct::LAUNCH_KERNEL, @kernel.to_ptr, 1, 32, @stream.to_ptr, list, BATCH]
    -> { Direct.check(Direct.direct_launch(*arguments)) }
  end

  def checked(x, y)
    -> { BATCH.times { @kernel.call(1.0, x, y, 32, grid: 1, block: 32, stream: @stream) } }
  end

  # The threads beyond the vector do nothing.
  def changing(x, y)
    lambda do
      BATCH.times { @kernel.call(1.0, x, y, 32, grid: 1, block: 32 + (_1 & 1), stream: @stream) }
    end
  end

  # What a hand-written binding does. It checks nothing.
  def packed(*buffers)
    values, list = slots
    function, stream, x, y = [@kernel, @stream, *buffers].map(&:to_ptr)
    launch = lambda do |*arguments|
      arguments.map! { |argument| argument.is_a?(FFI::Pointer) ? argument.address : argument }
      values.put_bytes(0, arguments.pack("ex4QQl"))
      Direct.check(Direct.cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, list, nil))
    end
    -> { BATCH.times { launch.call(1.0, x, y, 32) } }
  end
end

# Copies of one size, between the device and each kind of host memory.
class Copies
  # The label, the size in MiB, and the rounds.
  SIZES = [["1 MB", 1, 301], ["32 MB", 32, 21], ["256 MB", 256, 5]].freeze

  def initialize(label, megabytes, rounds)
    @label = label
    @rounds = rounds
    @data = Random.bytes(1 << 20) * megabytes
    @size = @data.bytesize
    @buffer = Cuhitch::Buffer.new(@size)
    @address = @buffer.address
    @pageable = Direct.calloc(@size, 1).slice(0, @size)
  end

  def measure
    rows = writes("a String", @data) + reads("pageable", @pageable) + reads_to_new_memory
    Cuhitch::Buffer.pinned(@size) do |pinned|
      rows += reads("pinned", pinned.host_pointer) + writes("pinned", pinned.host_pointer)
    end
    rows
  ensure
    @buffer.close
    Direct.free(@pageable)
  end

  private

  def verify(route, host)
    abort "wrong bytes from #{route} at #{@label}" unless Direct.memcmp(host, @data, @size).zero?
  end

  def direct_read(host) = Direct.check(Direct.cuMemcpyDtoH_v2(host, @address, @size)) && host

  # The driver's copy alone may return before the last bytes have arrived.
  def direct_write(host)
    Direct.check(Direct.cuMemcpyHtoD_v2(@address, host, @size))
    Direct.check(Direct.cuStreamSynchronize(nil))
  end

  def writes(kind, host)
    routes = { "the driver" => -> { direct_write(host) }, "cuhitch" => -> { @buffer.write(host) } }
    routes.each do |route, run|
      @buffer.fill(0)
      run.call
      verify(route, direct_read(@pageable))
    end
    compare("Ruby: copy #{@label}, #{kind}, to the device", routes, @rounds)
  end

  def reads(kind, host)
    routes = { "the driver" => -> { direct_read(host) },
               "cuhitch" => -> { @buffer.read_into(host) } }
    routes.each { |route, run| verify(route, host.clear && run.call) }
    compare("Ruby: copy #{@label}, #{kind}, to the host", routes, @rounds)
  end

  # Much of this time goes to the first touch of each page.
  def reads_to_new_memory
    @buffer.to_bytes.tap { |bytes| verify("to_bytes", bytes) }.clear
    routes = { "calloc and the driver" => -> { direct_read(Direct.calloc(@size, 1)) },
               "cuhitch" => -> { @buffer.to_bytes } }
    compare("Ruby: copy #{@label}, a new String, to the host", routes, @rounds) do |result|
      result.is_a?(String) ? result.clear : Direct.free(result)
    end
  end
end

def getters
  out = FFI::MemoryPointer.new(:int)
  routes = { "plain ffi" => -> { 10_000.times { Direct.cuCtxGetDevice(out) } },
             "cuhitch's Raw" => -> { 10_000.times { Cuhitch::Raw.cuCtxGetDevice(out) } } }
  compare("Ruby: cuCtxGetDevice", routes, 51, per: 10_000)
end

def report(rows) = rows.each { |row| puts JSON.generate(row) }

$stdout.sync = true
Cuhitch::Device.current.make_current
report(Launches.new.measure)
exit if ONLY_LAUNCHES

report(Launches.new.measure_beside_a_busy_thread + getters)
Copies::SIZES.each { |size| report(Copies.new(*size).measure) }
