# frozen_string_literal: true

module Cuhitch
  # Device code, loaded into the thread's context. It stays loaded for its kernels and variables.
  class Module < Resource
    DESTROY = :cuhitch_module_destroy
    private_constant :DESTROY

    def self.load_file(path, &) = _create(:cuhitch_module_load_file, Convert.path(path), &)

    # Loads a Program, or the bytes of a cubin, PTX or a fatbinary.
    def initialize(code)
      super()
      case code
      when Program then own(:cuhitch_module_load_program, code.handle, owner: code)
      when String
        image = Convert.snapshot(code)
        own(:cuhitch_module_load_image, image, image.bytesize)
      else Convert.refuse(code, "code", "a Program or a String")
      end
    end

    # A kernel by its symbol, or by one of the program's `names:`. A `signature:` such as
    # "const float* x, int n" is for an image that tells only its parameters' sizes.
    def kernel(name, signature: nil, &block)
      Kernel._create(:cuhitch_module_get_kernel_as, handle, Convert.name(name, "name"),
                     signature && Convert.text(signature, "signature"), &block)
    end

    # A __device__ or __constant__ variable, as a Buffer.
    def global_variable(name, &)
      Buffer._create(:cuhitch_module_get_global, handle, Convert.name(name, "name"), &)
    end

    # The module as NVIDIA's driver knows it.
    def to_ptr = native_pointer(:cuhitch_module_get_native)

    def native = to_ptr.address

    private

    def own(...)
      super
      @device_index = Device.current.index
    end

    def details = ["device=#{@device_index}"]
  end
end
