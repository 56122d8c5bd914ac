# frozen_string_literal: true

# Runs the gem's tests: run.rb fake|gpu [--extension] [--stress] [--junitxml=FILE] [minitest's]
#
# The tests beside this file serve both the fake driver and a real GPU; each folder's serve only
# one. The gem comes from the load path, and the libraries from cuhitch's own variables.
DRIVER = ARGV.shift
abort "usage: run.rb fake|gpu [OPTION...]" unless %w[fake gpu].include?(DRIVER)
EXTENSION = !ARGV.delete("--extension").nil?
STRESS = !ARGV.delete("--stress").nil?
JUNIT_FILE = ARGV.delete(ARGV.grep(/\A--junitxml=/).first)&.delete_prefix("--junitxml=")

require "minitest"
require "cuhitch"
require_relative "support/junit_reporter"
require_relative "support/test_case"
require_relative "support/fake" if DRIVER == "fake"

abort "the extension is not on the load path" if EXTENSION && !Cuhitch.extension?
if DRIVER == "gpu"
  begin
    Cuhitch::Device.count
  rescue Cuhitch::NotAvailableError => e
    puts "needs a GPU: #{e.message.lines.first}"
    exit 77
  end
end

Dir.glob("{.,#{DRIVER}}/*_test.rb", base: __dir__).each { |file| require_relative file }
ENV["MT_NO_PLUGINS"] = "1"
Minitest.extensions << "junit" if JUNIT_FILE
Minitest.autorun
