# frozen_string_literal: true

module Cuhitch
  # Links pieces of device code into one Program. A `kind` is :cubin, :ptx, :fatbinary, :object or
  # :library, and is by default told from the content.
  class Linker < Resource
    DESTROY = :cuhitch_linker_destroy
    private_constant :DESTROY

    # With an `arch` it needs nvJitLink, and no GPU.
    def initialize(arch: nil)
      super()
      @input_count = 0
      if arch
        own(:cuhitch_linker_create_for_arch,
            Convert.name(arch, "arch"))
      else
        own(:cuhitch_linker_create)
      end
    end

    # Adds a Program that was compiled with "-rdc=true" or "-dlto", or the bytes of an image. The
    # name is for the log.
    def add(code, kind: :auto, name: nil)
      return add_input(:cuhitch_linker_add_program, code.handle) if code.is_a?(Program)

      Convert.refuse(code, "code", "a Program or a String") unless code.is_a?(String)
      image = Convert.snapshot(code)
      add_input(:cuhitch_linker_add_image, number(kind), image, image.bytesize,
                name && Convert.name(name, "name"))
    end

    def add_file(path, kind: :auto)
      add_input(:cuhitch_linker_add_file, number(kind), Convert.path(path))
    end

    def link(&) = Program._create(:cuhitch_linker_link, handle, once: true, &)

    private

    def add_input(function, *arguments)
      Native.call(function, handle, *arguments)
      @input_count += 1
      self
    end

    def number(kind) = Native.number("IMAGE", kind, "kind")

    def details = ["inputs=#{@input_count}"]
  end
end
