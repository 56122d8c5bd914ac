-- Runs a kernel from LuaJIT, with nothing but the installed declarations and the library.
-- usage: luajit bare_luajit.lua PREFIX/share/cuhitch/cuhitch.cdef PREFIX/lib/libcuhitch.so.1
local ffi = require("ffi")
ffi.cdef(assert(io.open(arg[1])):read("*a"))
local C = ffi.load(arg[2])

local function check(status)
  if status ~= 0 then error(ffi.string(C.cuhitch_last_error()), 2) end
end

-- A handle fits in a Lua number.
local function create(name, ...)
  local arguments, handle = { ... }, ffi.new("uint64_t[1]")
  arguments[select("#", ...) + 1] = handle
  check(C[name](unpack(arguments, 1, select("#", ...) + 1)))
  return tonumber(handle[0])
end

local source = 'extern "C" __global__ void scale(float by, float* x) { x[threadIdx.x] *= by; }'
local program = create("cuhitch_program_compile", source, #source, nil)
local kernel = create("cuhitch_module_get_kernel", create("cuhitch_module_load_program", program), "scale")
local values = ffi.new("float[4]", 1, 2, 3, 4)
local buffer = create("cuhitch_buffer_create", C.CUHITCH_MEMORY_DEVICE, ffi.sizeof(values), 0)
check(C.cuhitch_buffer_write(buffer, 0, values, ffi.sizeof(values)))

local size = ffi.sizeof("cuhitch_argument")
local arguments = ffi.new("cuhitch_argument[2]", {
  { size, C.CUHITCH_ARGUMENT_FLOAT, { as_float = 2 } },
  { size, C.CUHITCH_ARGUMENT_BUFFER, { as_buffer = buffer } },
})
local config = ffi.new("cuhitch_launch_config", ffi.sizeof("cuhitch_launch_config"), { 1, 1, 1 }, { 4, 1, 1 })
check(C.cuhitch_kernel_launch(kernel, config, arguments, 2))
check(C.cuhitch_buffer_read(buffer, 0, values, ffi.sizeof(values)))
print(values[0], values[1], values[2], values[3])
