# frozen_string_literal: true

# Another gem's extension, which is the one of the guide.
class MkmfTest < TestCase
  only_once

  EXAMPLE = File.join(ROOT, "docs/examples/doubler")
  COPIES = 'File.read("/proc/self/maps").scan(%r{/.*libcuhitch.*}).uniq'

  def test_it_launches_with_the_gems_objects
    program = Cuhitch.compile(File.read("#{EXAMPLE}/twice.cu"))
    buffer = Buffer.from_array([1] * 300, :float32)
    require extension
    Doubler.twice(program.kernel("twice"), buffer)
    assert_equal [2, [buffer.address, 300]],
                 [Fake.launch_shape.first, Fake.launch_parameters.unpack("QL")]
  end

  def test_a_pin_reaches_it_in_any_order_of_loading_and_past_another_copy
    Dir.mktmpdir do |other|
      FileUtils.cp(Cuhitch.library_path, other)
      [nil, other].product(["cuhitch", extension].permutation.to_a) do |path, order|
        env = { "LD_LIBRARY_PATH" => path, "CUHITCH_DRIVER" => nil, "CUHITCH_RUNTIME" => "builtin" }
        assert_equal "[2, true]\n", run_ruby(*order.map { "-r#{_1}" }, "-e", <<~RUBY, env:)
          Cuhitch.pin(:driver, #{ENV.fetch("CUHITCH_DRIVER").inspect})
          p [Doubler.gpus, #{COPIES} == [File.realpath(Cuhitch.library_path)]]
        RUBY
      end
    end
  end

  def test_an_older_library_is_named_and_not_used
    Dir.mktmpdir do |folder|
      File.write("#{folder}/old.c", 'const char* cuhitch_version(void) { return "1.0.0"; }')
      old = "#{folder}/libcuhitch.so.1"
      assert system("cc", "-shared", "-fPIC", "-Wl,-soname,libcuhitch.so.1", "#{folder}/old.c",
                    "-o", old)
      output, errors, = Open3.capture3(RUBY, "-rfiddle", "-e", <<~RUBY)
        $old = Fiddle.dlopen(#{old.inspect})
        require "cuhitch"
        puts Cuhitch.library_path, Cuhitch::Device.count
      RUBY
      assert_equal "#{Cuhitch.library_path}\n2\n", output
      assert_match(/#{old} is loaded already.*1\.0\.0 is older/, errors)
    end
  end

  private

  def extension = built_extension("#{EXAMPLE}/ext")
end
