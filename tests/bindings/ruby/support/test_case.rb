# frozen_string_literal: true

require "fiddle"
require "open3"
require "pathname"
require "tmpdir"
require "weakref"

# What the gem's tests share.
class TestCase < Minitest::Test
  include Cuhitch

  ROOT = File.expand_path("../../../..", __dir__)
  KERNELS = File.read(File.join(__dir__, "kernels.cu"))
  RUBY = ENV.fetch("RUBY", RbConfig.ruby)
  # As a value of GC.stress: a minor collection at every allocation. Major ones take so long that
  # only the tests of particular hazards ask for them.
  MINOR_COLLECTIONS = 1
  # Longer than any String that Ruby keeps inside its object.
  LONG = 4096

  def self.program = @program ||= Cuhitch.compile(KERNELS)

  # By the folder of their sources.
  EXTENSIONS = {} # rubocop:disable Style/MutableConstant

  # For tests that only start other processes, which the stress would not reach.
  def self.without_stress
    define_singleton_method(:runnable_methods) { STRESS ? [] : super() }
  end

  # For those that the extension would not change either.
  def self.only_once
    define_singleton_method(:runnable_methods) { STRESS || EXTENSION ? [] : super() }
  end

  def setup
    GC.stress = MINOR_COLLECTIONS if STRESS
  end

  def teardown
    GC.stress = false
  end

  private

  def program = TestCase.program

  def kernel(name) = program.kernel(name)

  def rounds(count) = STRESS ? [count / 50, 2].max : count

  def pattern(size) = Random.new(size).bytes(size)

  def floats(*values) = Buffer.from_host(values.pack("e*"))

  def host_copy(bytes) = FFI::MemoryPointer.new(bytes.bytesize).put_bytes(0, bytes)

  def assert_fails(type, message, &)
    assert_raises(type, &).tap { |error| assert_match message, error.message }
  end

  # Runs the block on a stack of its own, so that no stale reference keeps its objects alive.
  def apart(&) = Thread.new(&).tap { |thread| thread.report_on_exception = false }.value

  def with_stress(stress)
    former = GC.stress
    GC.stress = stress
    yield
  ensure
    GC.stress = former
  end

  # Collects garbage until the block is true. The limit only keeps a failing test from hanging.
  # Ruby takes any stale word on the machine's stack for a reference. So each try runs at another
  # depth, with no frame of C in common, and writes over what the one before left there.
  def assert_eventually(what, &done)
    with_stress(false) do
      tries = 0
      until nested(tries % 7) { GC.start || done.call }
        flunk "waited in vain until #{what}" if (tries += 1) == 1000
        sleep 0.01
      end
    end
    pass
  end

  def nested(depth, &block) = depth.zero? ? yield : [depth - 1].any? { nested(_1, &block) }

  # Leaves no garbage from earlier tests waiting to be destroyed.
  def settle
    Cuhitch.synchronize
    with_stress(false) { 3.times { GC.start } }
    Device.current.trim
  end

  # What a new Ruby prints. It must succeed, and print no warning.
  def run_ruby(*arguments, env: {})
    output, errors, status = Open3.capture3(env, RUBY, "-w", *arguments)
    assert status.success? && errors.empty?, "#{status}\n#{output}\n#{errors}"
    output
  end

  def require_ruby_headers
    headers = RbConfig::CONFIG.fetch("rubyhdrdir")
    skip "needs Ruby's headers: install ruby-dev (Debian's name)" unless File.directory?(headers)
  end

  # The file that the extconf.rb in this folder builds.
  def built_extension(sources)
    require_ruby_headers
    EXTENSIONS[sources] ||= with_stress(false) do
      folder = Dir.mktmpdir("an extension")
      Minitest.after_run { FileUtils.rm_rf(folder) }
      [[RUBY, "#{sources}/extconf.rb"], ["make"]].each do |command|
        output, status = Open3.capture2e(*command, chdir: folder)
        assert status.success?, output
      end
      File.join(folder, Dir.glob("*.so", base: folder).fetch(0))
    end
  end

  # The real Numo where it is installed, and stand-ins for the rest.
  def require_arrays
    with_stress(false) do
      capture_io { require "numo/narray" }
    rescue LoadError
      nil
    ensure
      require built_extension("#{__dir__}/arrays")
      require_relative "arrays/stand_ins"
    end
  end

  def run_script(code, **env) = run_ruby("-rcuhitch", "-e", code, env: env.transform_keys(&:name))
end
