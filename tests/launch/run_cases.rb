# frozen_string_literal: true

# Runs the cases on standard input, as run_cases.py does.
require "cuhitch"
require "json"

abort "this is not the route #{ARGV.first}" unless Cuhitch.extension? == (ARGV.first == "extension")

PROGRAM = Cuhitch.compile(File.read(File.join(__dir__, "kernels.cu")), cache: false)
IMAGE = Cuhitch::Module.new(PROGRAM.cubin.rpartition("\n// cuhitch note").first)
STREAM = Cuhitch::Stream.new(non_blocking: true)
SPARE = Cuhitch::Buffer.new(64)
KINDS = { TypeError => "type", RangeError => "value", ArgumentError => "value",
          Cuhitch::ClosedError => "closed" }.freeze
MAKERS = {
  "buffer" => lambda { |size, type = nil, offset = 0|
    Cuhitch::Buffer.new(size).view(offset, type: type&.to_sym)
  },
  "shaped" => ->(*shape) { Cuhitch::Buffer.new(shape.reduce(4, :*), type: :float32, shape:) },
  "closed" => -> { Cuhitch::Buffer.new(4, &:itself) },
  "bytes" => ->(digits) { [digits].pack("H*") },
  "host" => -> { FFI::MemoryPointer.new(16) },
  "address" => ->(offset) { SPARE.address + offset },
  "stream" => -> { STREAM },
  "native" => -> { STREAM.native }
}.freeze

def made(value)
  value.is_a?(Array) && value[0].is_a?(String) ? MAKERS.fetch(value[0]).call(*value[1..]) : value
end

def fail_launch(code)
  fake = FFI::DynamicLibrary.open(ENV.fetch("CUHITCH_DRIVER"), FFI::DynamicLibrary::RTLD_LAZY)
  FFI::Function.new(:void, %i[string int int], fake.find_function("fake_fail_call"))
               .call("cuLaunchKernel", 1, code)
end

def run(test, out)
  kernel = (test[:is_bare] ? IMAGE : PROGRAM).kernel(test[:kernel], signature: test[:signature])
  arguments = test[:arguments].map { made(_1) }
  keywords = test[:keywords].transform_values { made(_1) }
  fail_launch(test[:failure]) if test[:failure]
  Cuhitch.log = :calls
  kernel.call(out, *arguments, **keywords)
ensure
  Cuhitch.log = nil
end

# A finalizer's calls would be logged too.
GC.disable
JSON.parse($stdin.read, symbolize_names: true).each do |test|
  out = Cuhitch::Buffer.from_array([0], :float32)
  warn "case"
  begin
    run(test, out)
  rescue TypeError, RangeError, ArgumentError, Cuhitch::Error => e
    kind = KINDS.fetch(e.class, "other")
  end
  Cuhitch.synchronize
  puts JSON.generate([kind, e&.message || "", out.to_a.first])
end
