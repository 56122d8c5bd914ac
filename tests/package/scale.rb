# frozen_string_literal: true

# Says which library it uses, and compiles a kernel. With the argument `gpu` it runs it too.
# With `fake` it launches it on the fake driver, and says what arrived there.
require "cuhitch"

SOURCE = "template <class T> __global__ void scale(T factor, T* x) { x[threadIdx.x] *= factor; }"
NAME = "scale<float>"
on_gpu = ARGV.include?("gpu")

program = Cuhitch.compile(SOURCE, names: [NAME], arch: on_gpu ? nil : "sm_80")
puts Cuhitch.const_get(:Built)::LIBRARY
is_elf = program.cubin.start_with?("\x7FELF")
puts "#{Cuhitch::VERSION} #{program.lowered_name(NAME)} #{is_elf.to_s.capitalize}"
if on_gpu
  x = Cuhitch::Buffer.from_host([1, 2, 3, 4].pack("e*"))
  program.kernel(NAME).call(2.5, x, grid: 1, block: 4)
  puts x.to_bytes.unpack("e*").join(" ")
end
if ARGV.include?("fake")
  x = Cuhitch::Buffer.from_host([4].pack("e"))
  [1.5, 2.5].each { |factor| program.kernel(NAME).call(factor, x, grid: 1, block: 4) }
  driver = FFI::DynamicLibrary.open(ENV.fetch("CUHITCH_DRIVER"), FFI::DynamicLibrary::RTLD_LAZY)
  arrived = FFI::MemoryPointer.new(16)
  FFI::Function.new(:int, %i[pointer int], driver.find_function("fake_launch_parameters"))
               .call(arrived, arrived.size)
  is_x = arrived.get_uint64(8) == x.address
  puts "#{arrived.read_float} #{is_x.to_s.capitalize} #{x.to_bytes.unpack1("e")}"
end
