// Compiles a kernel, and runs it if there is a GPU. docs/binding.md says how to build this.
package main

// #cgo pkg-config: cuhitch
// #include <cuhitch/cuhitch.h>
// #include <stdlib.h>
import "C"

import (
	"fmt"
	"log"
	"math"
	"runtime"
	"unsafe"
)

func must(call func() C.cuhitch_status) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if call() != 0 {
		log.Fatal(C.GoString(C.cuhitch_last_error()))
	}
}

func compile(source []byte) (program C.cuhitch_program) {
	arch := C.CString("all")
	defer C.free(unsafe.Pointer(arch))
	settings := C.cuhitch_compile_settings{struct_size: C.sizeof_cuhitch_compile_settings, arch: arch}
	text, size := unsafe.Pointer(&source[0]), C.uint64_t(len(source))
	must(func() C.cuhitch_status { return C.cuhitch_program_compile(text, size, &settings, &program) })
	return program
}

// cgo shows a union as its bytes.
func argument(kind C.int32_t, value uint64) C.cuhitch_argument {
	made := C.cuhitch_argument{struct_size: C.sizeof_cuhitch_argument, kind: kind}
	*(*uint64)(unsafe.Pointer(&made.value)) = value
	return made
}

func double(program C.cuhitch_program, numbers *[4]float32) {
	const device = 0
	var module C.cuhitch_module
	var kernel C.cuhitch_kernel
	var buffer C.cuhitch_buffer
	name := C.CString("scale")
	defer C.free(unsafe.Pointer(name))
	host, size := unsafe.Pointer(numbers), C.uint64_t(unsafe.Sizeof(*numbers))

	must(func() C.cuhitch_status { return C.cuhitch_module_load_program_on(device, program, &module) })
	defer C.cuhitch_module_destroy(module)
	must(func() C.cuhitch_status { return C.cuhitch_module_get_kernel(module, name, &kernel) })
	defer C.cuhitch_kernel_destroy(kernel)
	must(func() C.cuhitch_status {
		return C.cuhitch_buffer_create_on(device, C.CUHITCH_MEMORY_DEVICE, size, 0, &buffer)
	})
	defer C.cuhitch_buffer_destroy(buffer)

	config := C.cuhitch_launch_config{
		struct_size: C.sizeof_cuhitch_launch_config,
		grid:        [3]C.uint32_t{1, 1, 1},
		block:       [3]C.uint32_t{4, 1, 1},
	}
	values := []C.cuhitch_argument{
		argument(C.CUHITCH_ARGUMENT_FLOAT, math.Float64bits(2)),
		argument(C.CUHITCH_ARGUMENT_BUFFER, uint64(buffer)),
	}
	must(func() C.cuhitch_status { return C.cuhitch_buffer_write(buffer, 0, host, size) })
	must(func() C.cuhitch_status { return C.cuhitch_kernel_launch(kernel, &config, &values[0], 2) })
	must(func() C.cuhitch_status { return C.cuhitch_buffer_read(buffer, 0, host, size) })
}

func main() {
	program := compile([]byte("__global__ void scale(float by, float* x) { x[threadIdx.x] *= by; }"))
	defer C.cuhitch_program_destroy(program)
	var hasGPU C.int32_t
	must(func() C.cuhitch_status { return C.cuhitch_device_is_available(&hasGPU) })
	if hasGPU == 0 {
		fmt.Println("compiled, but there is no GPU to run on")
		return
	}
	numbers := [4]float32{1, 2, 3, 4}
	double(program, &numbers)
	fmt.Println(numbers) // [2 4 6 8]
}
