# frozen_string_literal: true

require "optparse"

module Cuhitch
  # The gem's command: the doctor, seeing the CUDA that this Ruby sees.
  module Doctor
    REQUIREMENTS = Native.group("REPORT_REQUIRE")

    class << self
      # Gives the exit status.
      def run(words)
        options = { flags: 0, form: :cuhitch_report_get_text }
        rest = parser(options).parse(words)
        raise OptionParser::InvalidArgument, rest.join(" ") unless (rest - ["doctor"]).empty?

        show(**options)
      rescue OptionParser::ParseError, Error => e
        warn "cuhitch: #{e.message}"
        e.is_a?(Error) ? 1 : 2
      end

      private

      def parser(options)
        OptionParser.new("usage: cuhitch [doctor] [--json] [--require PART]") do |parser|
          parser.version = VERSION
          parser.on("--json", "print the report for programs") do
            options[:form] = :cuhitch_report_get_json
          end
          parser.on("--require PART", REQUIREMENTS.transform_keys(&:name),
                    "exit with 1 unless it works: #{REQUIREMENTS.keys.join(", ")}") do |flag|
            options[:flags] |= flag
          end
        end
      end

      def show(flags:, form:)
        report = Native.get(:uint64, :cuhitch_report_create, flags)
        puts Native.text(form, report)
        1 - Native.get(:int32, :cuhitch_report_get_passed, report)
      end
    end
  end
  private_constant :Doctor
end
