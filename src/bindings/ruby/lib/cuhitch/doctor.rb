# frozen_string_literal: true

require "optparse"
require "shellwords"

module Cuhitch
  # The gem's command: the doctor, `which` and `run`, seeing the CUDA that this Ruby sees. It also
  # builds the extension.
  module Doctor
    USAGE = <<~TEXT
      usage: cuhitch [doctor] [--json] [--require PART]
             cuhitch which NAME
             cuhitch extension
             cuhitch run [--print] [--dockerfile] [--links DIR] -- PROGRAM ARGUMENT...
    TEXT

    class << self
      # Gives the exit status.
      def run(words)
        return run_program(words.drop(1)) if words.first == "run"

        options = { parts: [], form: :cuhitch_report_get_text }
        case parser(options).parse(words)
        in [] | ["doctor"] then show(**options)
        in ["which", name] then which(name)
        in ["extension"] then build_extension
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

      def run_program(words)
        options = {}
        parser = OptionParser.new(USAGE).on("--print").on("--dockerfile").on("--links DIR")
        program, *arguments = parser.order(words, into: options)
        verb = options[:dockerfile] ? "ENV" : options[:print] && "export"
        raise OptionParser::MissingArgument, "PROGRAM" unless program || verb

        value = Native.text(:cuhitch_search_make_links, program, options[:links])
        return become(program, arguments, value) unless verb

        puts "#{verb} LD_LIBRARY_PATH=#{value.shellescape}"
        0
      end

      # The pair keeps a program with no arguments from going to a shell.
      def become(program, arguments, library_path)
        exec({ "LD_LIBRARY_PATH" => library_path }, [program, program], *arguments)
      rescue SystemCallError => e
        warn "cuhitch: cannot run #{program}: #{e.class.new.message}"
        e.is_a?(Errno::ENOENT) ? 127 : 126
      end

      def which(name)
        puts Cuhitch.load(name.to_sym).path
        0
      end

      def build_extension
        top = Built::FOLDER.delete_suffix("/cuhitch/built")
        raise Error, Extension::NEEDS unless Extension.build(top, Cuhitch.include_dirs.first)

        0
      rescue SystemCallError => e
        raise Error, "the extension cannot be installed: #{e.message}"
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
