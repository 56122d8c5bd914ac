# frozen_string_literal: true

module Cuhitch
  # A cuhitch_compile_settings, and the memory that it points to. Every text is copied out of Ruby's
  # heap, and the struct's pointer keeps the copies alive, so the collector cannot touch them while
  # the compiler runs.
  class CompileSettings
    def initialize(name:, arch:, options:, headers:, include_dirs:, names:, cache:)
      @struct = Native.struct("cuhitch_compile_settings")
      @copies = []
      @struct[:flags] = Native.flags("COMPILE", no_cache: !cache)
      arch = joined(arch) if arch.is_a?(Array)
      { name:, arch: }.compact.each { |key, text| @struct[key] = copy(Convert.name(text, key)) }
      list(:options, :option_count, options) { |option| Convert.text(option, "an option") }
      list(:include_dirs, :include_dir_count, include_dirs) { |folder| Convert.path(folder) }
      list(:names, :name_count, names) { |expression| Convert.name(expression, "a name") }
      add_headers(Convert.instance(headers, Hash, "headers"))
    end

    def to_ptr = Convert.tied(@struct.to_ptr, @copies)

    private

    def joined(archs)
      raise ArgumentError, "arch must name at least one architecture" if archs.empty?

      archs.map { |arch| Convert.name(arch, "arch") }.join(",")
    end

    def add_headers(headers)
      sources = headers.map { |name, text| Convert.source(text, "the header #{name}") }
      list(:header_names, :header_count, headers.keys) do |name|
        Convert.name(name, "a header name")
      end
      list(:header_sources, :header_count, sources, &:itself)
      @struct[:header_sizes] = copy(sources.map(&:bytesize).pack("Q*"))
    end

    def list(field, count, items)
      addresses = Convert.instance(items, Array, field).map { |item| copy(yield(item)).address }
      @struct[field] = copy(addresses.pack("J*"))
      @struct[count] = addresses.size
    end

    def copy(bytes)
      FFI::MemoryPointer.new(bytes.bytesize + 1).put_bytes(0, bytes).tap { |it| @copies << it }
    end
  end
end
