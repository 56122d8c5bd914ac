# frozen_string_literal: true

require "optparse"

module Cuhitch
  # The gem's command: the doctor, seeing the CUDA that this Ruby sees.
  module Doctor
    USAGE = "usage: cuhitch [doctor] [--json] [--require PART]\n       cuhitch which NAME"

    class << self
      # Gives the exit status.
      def run(words)
        options = { parts: [], form: :cuhitch_report_get_text }
        case parser(options).parse(words)
        in [] | ["doctor"] then show(**options)
        in ["which", name] then which(name)
        in rest then raise OptionParser::InvalidArgument, rest.join(" ")
        end
      rescue OptionParser::ParseError, ArgumentError, Error => e
        warn "cuhitch: #{e.message}"
        e.is_a?(Error) ? 1 : 2
      end

      private

      def parser(options)
        OptionParser.new(USAGE) do |parser|
          parser.version = VERSION
          parser.on("--json", "print the report for programs") do
            options[:form] = :cuhitch_report_get_json
          end
          parser.on("--require PART", "exit with 1 unless gpu, or that library, works") do |part|
            options[:parts] << (%w[gpu runtime nvrtc].find { _1.start_with?(part) } || part)
          end
        end
      end

      def which(name)
        puts Cuhitch.load(name.to_sym).path
        0
      end

      def show(parts:, form:)
        report = Native.get(:uint64, :cuhitch_report_create_requiring, 0, parts.join(","))
        puts Native.text(form, report)
        1 - Native.get(:int32, :cuhitch_report_get_passed, report)
      end
    end
  end
  private_constant :Doctor
end
