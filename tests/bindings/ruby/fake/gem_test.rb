# frozen_string_literal: true

require "rubygems/package"

class GemTest < TestCase
  only_once

  PACKAGER = File.join(ROOT, "tools/package_gem.rb")
  BUILD = Cuhitch.const_get(:Built)::FOLDER.delete_suffix("/src/bindings/ruby/lib/cuhitch/built")

  def test_a_platform_gem_works_with_nothing_from_the_checkout
    Dir.mktmpdir do |home|
      file = run_ruby(PACKAGER, home, "x86_64-linux", BUILD).chomp
      Gem::Package.new(file).then do |package|
        assert_equal "cuhitch-#{Cuhitch::VERSION}-x86_64-linux", package.spec.full_name
        built = %w[include/cuhitch/cpp/kernel.hpp include/cuhitch-cuda/cuda_runtime.h
                   include/cuhitch-cuda/cuda.h cuhitch-command].map { "lib/cuhitch/built/#{_1}" }
        assert_empty ["sig/cuhitch.rbs", *built] - package.contents
        package.extract_files(home)
      end
      assert_equal %("sm_80"\n0\n), run_script(<<~RUBY, RUBYLIB: File.join(home, "lib"))
        p Cuhitch.compile("__global__ void k() {}", arch: "sm_80").arch, Cuhitch::Raw::CUDA_SUCCESS
      RUBY
      assert_builds_its_extension_on_request(home)
    end
  end

  def test_a_platform_gem_is_not_made_from_another_platforms_build
    Dir.mktmpdir do |folder|
      output, status = Open3.capture2e(RUBY, PACKAGER, folder, "x64-mingw-ucrt", BUILD)
      assert_match(/There is no .*cuhitch\.dll/, output)
      assert_equal [false, []], [status.success?, Dir.children(folder)]
    end
  end

  def test_the_guides_fallback_serves_a_worker_that_was_forked_too_late
    Dir.mktmpdir do |folder|
      example = File.join(ROOT, "docs/examples/scaler")
      FileUtils.cp("#{example}/lib/scaler.rb", folder)
      Cuhitch.compile(File.read("#{example}/scale.cu")).save("#{folder}/scaler.fatbin")
      assert_equal "[2.0, 4.0]\n", run_ruby("-r#{folder}/scaler", "-e", <<~RUBY)
        Scaler.call([1, 2], 2.0)
        Process.wait(fork { p Scaler.call([1, 2], 2.0) })
      RUBY
    end
  end

  def test_a_gem_that_was_not_built_says_so
    library = File.join(ROOT, "src/bindings/ruby/lib")
    output, = Open3.capture2e({ "RUBYLIB" => library }, RUBY, "-e", "require 'cuhitch'")
    assert_match(/has not been built.*`git:`/, output)
  end

  private

  def assert_builds_its_extension_on_request(home)
    env = { "RUBYLIB" => File.join(home, "lib") }
    command = [RUBY, "#{home}/exe/cuhitch", "extension"]
    output, status = Open3.capture2e(env.merge("PATH" => home), *command)
    assert_equal [1, true], [status.exitstatus, output.include?("needs Ruby's headers")]
    assert_equal "false\n", run_ruby("-rcuhitch", "-e", "p Cuhitch.extension?", env:)
    require_ruby_headers
    run_ruby(*command.drop(1), env:)
    assert_equal "true\n", run_ruby("-rcuhitch", "-e", "p Cuhitch.extension?", env:)
  end
end
