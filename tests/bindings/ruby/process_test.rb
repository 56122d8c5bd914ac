# frozen_string_literal: true

# Loading, fork and exit happen once in a process, so each of these tests starts its own.
class ProcessTest < TestCase
  without_stress

  NO_CUDA = { CUHITCH_DRIVER: "none", CUHITCH_RUNTIME: "none", CUHITCH_NVRTC: "none" }.freeze
  IN_CHILD = "def in_child = Process.wait2(fork { yield }).last.success? || abort('child failed')"

  def test_require_opens_none_of_nvidias_libraries_and_starts_no_thread
    assert_equal "[[], [], 1]\n", run_script(<<~RUBY)
      p [File.read("/proc/self/maps").scan(/libcuda|libnvrtc|fake_driver/),
         $LOADED_FEATURES.grep(/mirror|json|fiddle\\b/), Thread.list.size]
    RUBY
  end

  def test_without_cuda_every_call_fails_and_says_why
    assert_equal <<~OUTPUT, run_script(<<~RUBY, **NO_CUDA)
      false
      ["CUHITCH_ERROR_LIBRARY_NOT_FOUND"]
      [35, 303, false]
      ["no-driver"]
    OUTPUT
      p Cuhitch.available?
      calls = [-> { Cuhitch::Device.count }, -> { Cuhitch::Buffer.new(1) }, -> { Cuhitch.load(:nvrtc) },
               -> { Cuhitch::Stream.default.done? }, -> { Cuhitch.compile("int i;", arch: "sm_80") }]
      p calls.map { |call| call.() rescue Cuhitch::NotAvailableError === $! && $!.name }.uniq
      p [Cuhitch::Raw.cudaDeviceSynchronize, Cuhitch::Raw.cuInit(0), Cuhitch.function?(:cuInit)]
      p Cuhitch.report["problems"].map { _1["code"] } & ["no-driver"]
    RUBY
  end

  def test_loading_is_lazy_can_be_forced_and_happens_once_among_threads
    assert_equal "[false, nil]\n[1, true, false, true]\n", run_script(<<~RUBY)
      p [Cuhitch.loaded?(:nvrtc), Cuhitch.library_info(:nvrtc)]
      infos = Array.new(8) { Thread.new { Cuhitch.load(:nvrtc) } }.map(&:value).uniq
      p [infos.size, Cuhitch.loaded?(:nvrtc), Cuhitch.loaded?(:runtime),
         File.file?(infos[0].path) && infos[0].version.match?(/\\A1\\d\\.\\d+\\z/)]
    RUBY
  end

  def test_settings_apply_until_a_library_is_loaded
    folder = File.dirname(Cuhitch.load(:nvrtc).path)
    expected = "Cuhitch::NotAvailableError\ntrue\nCUHITCH_ERROR_ALREADY_LOADED\n"
    assert_equal expected, run_script(<<~RUBY, CUHITCH_NVRTC: nil, CUHITCH_PATH: nil)
      Cuhitch.pin(:nvrtc, "none")
      Cuhitch.load(:nvrtc) rescue puts $!.class
      Cuhitch.pin(:nvrtc, nil)
      Cuhitch.add_path(#{folder.inspect})
      Cuhitch.cuda_version = #{Cuhitch.load(:nvrtc).version.inspect}
      p File.identical?(File.dirname(Cuhitch.load(:nvrtc).path), #{folder.inspect})
      Cuhitch.add_path("/") rescue puts $!.name
    RUBY
  end

  def test_calls_are_logged_on_request
    assert_match(/cuInit/, run_script(<<~RUBY))
      $stderr.reopen($stdout)
      Cuhitch.log = %i[search calls]
      Cuhitch::Raw.cuInit(0)
    RUBY
  end

  def test_the_version_is_the_projects
    assert_equal File.read(File.join(ROOT, "VERSION")).strip, Cuhitch::VERSION
  end

  def test_a_child_can_use_the_gpu_after_its_parent_asked_loaded_and_compiled
    assert_equal "abcd\n", run_script(<<~RUBY)
      #{IN_CHILD}
      Cuhitch.available? or abort
      Cuhitch.load(:driver)
      Cuhitch.report(init: false)
      Cuhitch.compile("__global__ void k() {}", arch: "sm_80")
      GC.start
      in_child { puts Cuhitch::Buffer.from_host("abcd").to_bytes }
    RUBY
  end

  def test_a_child_of_a_process_that_used_the_gpu_is_told_so_and_frees_nothing
    assert_equal "Cuhitch::ForkedError\nfalse\nabcd\n", run_script(<<~RUBY)
      #{IN_CHILD}
      buffers = Array.new(3) { Cuhitch::Buffer.from_host("abcd", stream: Cuhitch::Stream.default) }
      in_child do
        buffers[0].to_bytes rescue p $!.class
        p Cuhitch.available?
        buffers.pop.close
        buffers.clear
        GC.start
        (Thread.list - [Thread.current]).each(&:join)
      end
      puts buffers.map(&:to_bytes).uniq
    RUBY
  end

  def test_exit_is_quiet_with_live_objects_queued_work_and_busy_threads
    assert_equal "abcd\n", run_script(<<~RUBY)
      include Cuhitch
      stream = Stream.new
      kernel = Cuhitch.compile('extern "C" __global__ void k() {}').kernel("k")
      $kept = [Buffer.from_host("abcd", stream:), Event.new, MemoryPool.new, Linker.new,
               Buffer.register(FFI::MemoryPointer.new(4096)),
               stream.capture { kernel.call(grid: 1, block: 1, stream:) }]
      at_exit { puts $kept.first.to_bytes }
      Thread.new { loop { Buffer.new(16) && kernel.call(grid: 1, block: 1) } }
      100.times { Buffer.new(16) }
      GC.start
    RUBY
  end

  def test_after_a_reset_old_objects_raise_and_a_program_loads_afresh
    assert_equal "CUHITCH_ERROR_CONTEXT_LOST\n#<Cuhitch::Kernel k()>\n", run_script(<<~RUBY)
      program = Cuhitch.compile('extern "C" __global__ void k() {}')
      kernel = program.kernel("k")
      Cuhitch::Device.current.reset
      kernel.call(grid: 1, block: 1) rescue puts Cuhitch::ClosedError === $! && $!.name
      kernel.close
      p program.kernel("k").call(grid: 1, block: 1)
    RUBY
  end

  def test_queued_copies_work_after_a_reset
    assert_equal "abcd\nabcd\n", run_script(<<~RUBY)
      2.times do
        stream = Cuhitch::Stream.new
        puts Cuhitch::Buffer.from_host("abcd", stream:).to_bytes(stream:)
        Cuhitch::Device.current.reset
      end
    RUBY
  end

  def test_the_cache_sees_a_changed_include_and_never_serves_half_an_entry
    Dir.mktmpdir do |folder|
      assert_equal <<~OUTPUT, run_script(<<~RUBY)
        [[false, 4001], [true, 4001], [false, 4002], [false, 4002]]
        [true, 8, 0]
      OUTPUT
        Dir.chdir(#{folder.inspect})
        Cuhitch::Cache.dir = File.expand_path("cache")
        Cuhitch::Cache.max_mb = 8
        def compile(value = nil)
          File.write("value.h", "#define VALUE \#{value}") if value
          File.utime(0, value, "value.h") if value
          program = Cuhitch.compile(%(#include <value.h>\\n__global__ void k(int* o) { *o = VALUE; }),
                                    arch: "sm_80", include_dirs: [Dir.pwd])
          [program.cached?, program.ptx[/\\b400\\d\\b/].to_i]
        end
        results = [compile(4001), compile, compile(4002)]
        Dir["cache/**/*"].each { File.truncate(_1, File.size(_1) / 2) if File.file?(_1) }
        p results << compile
        filled = Cuhitch::Cache.info.entry_count.positive?
        Cuhitch::Cache.clear
        p [filled, Cuhitch::Cache.max_mb, Cuhitch::Cache.info.entry_count]
      RUBY
    end
  end
end
