# frozen_string_literal: true

class CompileTest < TestCase
  STORE = 'extern "C" __global__ void store(int* out) { *out = VALUE; }'
  CALLER = 'extern __device__ int seven(); extern "C" __global__ void k(int* o) { *o = seven(); }'
  CALLEE = "__device__ int seven() { return 7; }"

  def test_a_program_for_several_gpus_is_saved_and_loaded_with_its_types
    Dir.mktmpdir do |folder|
      path = File.join(folder, "kärna.fatbin")
      Cuhitch.compile("__global__ void k(float, int*) {}", arch: %w[sm_90 sm_80]).save(path)
      loaded = Cuhitch::Program.load(path)
      assert_equal %w[sm_80 sm_90], loaded.archs
      assert_equal %i[float pointer], loaded.parameters("k").map(&:kind)
      assert_equal loaded.parameters("k"), loaded.kernel("k").parameters
    end
  end

  def test_a_program_has_binary_cubin_ptx_and_an_arch
    assert_equal ["\x7FELF", Encoding::BINARY], [program.cubin[0, 4], program.cubin.encoding]
    assert_includes program.cubin, "\0"
    assert_match(/\.entry scale\(/, program.ptx)
    refute_includes program.ptx, "\0"
    assert_equal "sm_#{Device.current.compute_capability.join}", program.arch
  end

  def test_headers_options_and_folders_reach_the_compiler
    Dir.mktmpdir do |folder|
      File.write(File.join(folder, "disk.h"), "#define DISK 300\n")
      headers = { "a.h" => "#define A 1\n", "b.h" => "#define B 20\n" }
      source = %(#include "a.h"\n#include "b.h"\n#include <disk.h>\n#{STORE})
      program = Cuhitch.compile(source, headers:, include_dirs: [Pathname(folder)],
                                        options: ["-DVALUE=(A+B+DISK+4000)"])
      assert_match(/\b4321\b/, program.ptx)
    end
  end

  def test_a_header_cannot_lack_its_name_or_its_text
    assert_fails(TypeError, /header a\.h/) { Cuhitch.compile(STORE, headers: { "a.h" => nil }) }
    assert_fails(TypeError, /header name/) { Cuhitch.compile(STORE, headers: { nil => "" }) }
    assert_fails(TypeError, /Hash/) { Cuhitch.compile(STORE, headers: [%w[a.h b.h], [""]]) }
  end

  def test_settings_outlive_collection_and_compaction
    expected = Array.new(3) { |i| 7000 + i }
    settings = Cuhitch.const_get(:CompileSettings)
    pointer = apart do
      settings.new(name: nil, arch: nil, headers: {}, include_dirs: [], names: [], cache: false,
                   options: expected.map { |number| "-DX=#{number}" }).to_ptr
    end
    with_stress(false) do
      GC.compact
      Array.new(2000) { FFI::MemoryPointer.new(10).put_bytes(0, "overwrite") }
    end
    struct = Cuhitch.const_get(:Native).struct("cuhitch_compile_settings").class.new(pointer)
    assert_equal expected.map { "-DX=#{_1}" }, struct[:options].get_array_of_string(0, 3)
  end

  def test_options_survive_another_thread_that_empties_and_collects_them
    options = Array.new(20) { |i| "-DUNUSED#{i}=1" } << +"-DVALUE=4321"
    compiling = Thread.new { Cuhitch.compile(STORE, options:, cache: false) }
    with_stress(false) do
      Thread.pass until compiling.stop?
      options.each(&:clear).clear
      GC.compact
    end
    assert_match(/\b4321\b/, compiling.value.ptx)
  end

  def test_a_compile_error_has_the_log
    error = assert_raises(CompileError) { Cuhitch.compile(STORE, name: "störe.cu") }
    assert_equal ["cuhitch_program_compile", "NVRTC_ERROR_COMPILATION", :nvrtc, 6],
                 [error.operation, error.name, error.domain, error.code]
    assert_match(/störe\.cu\(1\).*VALUE/, error.log)
    assert_includes error.message, error.log
  end

  def test_warnings_are_kept
    assert_match(/never referenced/, Cuhitch.compile("__global__ void k() { int unused; }").log)
  end

  def test_an_absent_cubin_raises_instead_of_being_empty
    program = Cuhitch.compile(STORE, arch: "compute_80", options: ["-DVALUE=1"])
    assert_fails(Error, /compute_80|PTX/) { program.cubin }
  end

  def test_text_of_any_encoding_is_compiled_and_a_nul_is_refused
    source = "#define VALUE 4321\n#{STORE}".encode(Encoding::UTF_16LE)
    assert_match(/\b4321\b/, Cuhitch.compile(source).ptx)
    read_in_c_locale = "#define VALUE 4321 // µs\n#{STORE}".dup.force_encoding(Encoding::US_ASCII)
    assert_match(/\b4321\b/, Cuhitch.compile(read_in_c_locale).ptx)
    assert_fails(ArgumentError, /NUL/) { Cuhitch.compile(STORE, options: ["-DVALUE=1\0-G"]) }
    assert_raises(CompileError) { Cuhitch.compile("\0#{STORE}") }
  end

  def test_a_template_is_found_by_its_expression
    program = Cuhitch.compile("template <class T> __global__ void k(T) {}", names: ["k<double>"])
    assert_equal "_Z1kIdEvT_", program.lowered_name("k<double>")
    assert_equal [[:float, 8, 0]], program.kernel("k<double>").parameters.map(&:to_a)
  end

  def test_deep_templates_compile_on_a_fibers_small_stack
    source = "template <int N> struct D { enum { v = D<N - 1>::v + 1 }; };
              template <> struct D<0> { enum { v = 4131 }; };\n#define VALUE D<190>::v\n#{STORE}"
    assert_match(/\b4321\b/, Fiber.new { Cuhitch.compile(source).ptx }.resume)
  end

  def test_a_module_loads_bytes_or_a_file
    Dir.mktmpdir do |folder|
      File.binwrite(path = File.join(folder, "kärnor.cubin"), program.cubin)
      [Cuhitch::Module.new(program.cubin), Cuhitch::Module.new(program.ptx),
       Cuhitch::Module.load_file(Pathname(path))].each do |code|
        assert_equal [8, 4], code.kernel("add").parameters.map(&:size)
      end
    end
  end

  def test_a_truncated_image_and_an_absent_file_are_refused
    error = assert_raises(Error) { Cuhitch::Module.new(program.cubin[0, 500]) }
    assert_equal "CUHITCH_ERROR_INVALID_IMAGE", error.name
    assert_fails(FileError, /absent\.cubin/) { Cuhitch::Module.load_file("absent.cubin") }
  end

  def test_a_failed_link_has_the_log
    caller = Cuhitch.compile(CALLER, options: ["-rdc=true"])
    assert_match(/seven/, assert_raises(Error) { Linker.new.add(caller).link }.log)
  end

  def test_a_failed_load_has_the_log
    unlinked = Cuhitch.compile(CALLER, options: ["-rdc=true"]).ptx
    assert_match(/seven/, assert_raises(Error) { Cuhitch::Module.new(unlinked) }.log)
  end

  def test_a_programs_variables_are_those_of_one_module_on_every_thread
    Cuhitch.compile(KERNELS) do |program|
      apart { program.global_variable("table").write([5, 6, 7, 8].pack("l*")) }
      assert_equal [5, 6, 7, 8], program.global_variable(:table).to_bytes.unpack("l*")
      assert_fails(NameNotFoundError, /absent/) { program.global_variable("absent") }
    end
  end

  def test_a_kernel_outlives_its_program
    kernel = Cuhitch.compile(STORE, options: ["-DVALUE=1"]) { |program| program.kernel("store") }
    assert_same kernel, kernel.call(Buffer.new(4), grid: 1, block: 1)
  end

  def test_the_linker_takes_programs_bytes_and_files
    caller, callee = [CALLER, CALLEE].map { Cuhitch.compile(_1, options: ["-rdc=true"]) }
    Dir.mktmpdir do |folder|
      File.write(path = File.join(folder, "callee.ptx"), callee.ptx)
      [Linker.new.add(caller).add(callee.cubin, kind: :cubin, name: "callee"),
       Linker.new.add(caller.cubin).add_file(path, kind: :ptx)].each do |linker|
        assert_equal [8], linker.link.kernel("k").parameters.map(&:size)
      end
    end
    assert_fails(ArgumentError, /:fatbinary, :object, :library/) { Linker.new.add("", kind: :elf) }
  end
end
