# frozen_string_literal: true

require "zlib"

class ExamplesTest < TestCase
  only_once

  EXAMPLES = File.join(ROOT, "docs/examples")
  # The fake driver runs no kernel, so there the numbers stay as they were.
  SCALED = DRIVER == "gpu" ? "[2.0, 4.0, 6.0, 8.0]" : "[1.0, 2.0, 3.0, 4.0]"

  def test_the_tour_runs
    output = run_ruby(File.join(EXAMPLES, "tour.rb"))
    assert_equal SCALED, output.lines.first.chomp
    assert_match(/undefined/, output)
  end

  def test_bare_fiddle_runs_a_kernel_and_reports_a_failure
    library = Cuhitch.library_path
    example = File.join(EXAMPLES, "bare_fiddle.rb")
    assert_equal SCALED, run_ruby(example, library).chomp
    output, status = Open3.capture2e({ "CUHITCH_DRIVER" => "none" }, RUBY, example, library)
    assert_match(/CUHITCH_ERROR_LIBRARY_NOT_FOUND/, output)
    refute_predicate status, :success?
  end

  def test_mandelbrot_writes_a_png
    Dir.mktmpdir do |folder|
      path = File.join(folder, "set.png")
      assert_match(/in \d+\.\d+ ms/, run_ruby(File.join(EXAMPLES, "mandelbrot.rb"), path))
      width, height, pixels = decode(File.binread(path))
      assert_equal height * ((width * 3) + 1), pixels.bytesize
      next unless DRIVER == "gpu"

      middle_row = pixels.byteslice((height / 2 * ((width * 3) + 1)) + 1, width * 3)
      assert_equal "\0\0\0", middle_row[width / 2 * 3, 3]
      refute_equal "\0\0\0", middle_row[-3, 3]
    end
  end

  private

  def decode(png)
    assert_equal "\x89PNG\r\n\x1A\n".b, png.slice!(0, 8)
    chunks = {}
    until png.empty?
      body = png.slice!(0, png.slice!(0, 4).unpack1("N") + 4)
      assert_equal Zlib.crc32(body), png.slice!(0, 4).unpack1("N")
      chunks[body[0, 4]] = body[4..]
    end
    [*chunks.fetch("IHDR").unpack("NN"), Zlib.inflate(chunks.fetch("IDAT"))]
  end
end
