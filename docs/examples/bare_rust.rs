//! Compiles a kernel, and runs it if there is a GPU. docs/binding.md says how to build this.

use std::ffi::{c_char, CStr};
use std::mem::{size_of, size_of_val};

#[link(name = "cuhitch")]
extern "C" {
    fn cuhitch_last_error() -> *const c_char;
    fn cuhitch_program_compile(
        source: *const u8,
        size: u64,
        settings: &Settings,
        program: &mut u64,
    ) -> i32;
    fn cuhitch_device_is_available(available: &mut i32) -> i32;
    fn cuhitch_module_load_program(program: u64, module: &mut u64) -> i32;
    fn cuhitch_module_get_kernel(module: u64, name: *const c_char, kernel: &mut u64) -> i32;
    fn cuhitch_buffer_create(kind: i32, size: u64, flags: u32, buffer: &mut u64) -> i32;
    fn cuhitch_buffer_write(buffer: u64, offset: u64, host: *const f32, size: u64) -> i32;
    fn cuhitch_buffer_read(buffer: u64, offset: u64, host: *mut f32, size: u64) -> i32;
    fn cuhitch_kernel_launch(
        kernel: u64,
        config: &LaunchConfig,
        arguments: *const Argument,
        count: u64,
    ) -> i32;
    fn cuhitch_drop(handle: u64) -> i32;
}

const MEMORY_DEVICE: i32 = 1;
const ARGUMENT_FLOAT: i32 = 4;
const ARGUMENT_BUFFER: i32 = 6;

#[repr(C)]
struct Settings {
    struct_size: u32,
    flags: u32,
    name: *const c_char,
    arch: *const c_char,
    /// The options, folders, names and headers, of which there are none here.
    lists: [u64; 10],
}

/// The later fields may be left out, since `struct_size` tells where the struct ends.
#[repr(C)]
struct LaunchConfig {
    struct_size: u32,
    grid: [u32; 3],
    block: [u32; 3],
    shared_memory: u32,
    stream: u64,
}

#[repr(C)]
struct Argument {
    struct_size: u32,
    kind: i32,
    value: u64,
    size: u64,
}

fn argument(kind: i32, value: u64) -> Argument {
    Argument {
        struct_size: size_of::<Argument>() as u32,
        kind,
        value,
        size: 0,
    }
}

fn check(status: i32) -> Result<(), String> {
    if status == 0 {
        return Ok(());
    }
    let message = unsafe { CStr::from_ptr(cuhitch_last_error()) };
    Err(message.to_string_lossy().into_owned())
}

fn compile(source: &str) -> Result<u64, String> {
    let settings = Settings {
        struct_size: size_of::<Settings>() as u32,
        flags: 0,
        name: std::ptr::null(),
        arch: c"all".as_ptr(),
        lists: [0; 10],
    };
    let (size, mut program) = (source.len() as u64, 0);
    check(unsafe { cuhitch_program_compile(source.as_ptr(), size, &settings, &mut program) })?;
    Ok(program)
}

fn double(program: u64, numbers: &mut [f32; 4]) -> Result<(), String> {
    let (mut module, mut kernel, mut buffer) = (0, 0, 0);
    let size = size_of_val(numbers) as u64;
    let config = LaunchConfig {
        struct_size: size_of::<LaunchConfig>() as u32,
        grid: [1, 1, 1],
        block: [4, 1, 1],
        shared_memory: 0,
        stream: 0,
    };
    let name = c"scale".as_ptr();
    unsafe {
        check(cuhitch_module_load_program(program, &mut module))?;
        check(cuhitch_module_get_kernel(module, name, &mut kernel))?;
        check(cuhitch_buffer_create(MEMORY_DEVICE, size, 0, &mut buffer))?;
        check(cuhitch_buffer_write(buffer, 0, numbers.as_ptr(), size))?;
        let values = [
            argument(ARGUMENT_FLOAT, 2f64.to_bits()),
            argument(ARGUMENT_BUFFER, buffer),
        ];
        check(cuhitch_kernel_launch(kernel, &config, values.as_ptr(), 2))?;
        check(cuhitch_buffer_read(buffer, 0, numbers.as_mut_ptr(), size))?;
        for handle in [buffer, kernel, module] {
            check(cuhitch_drop(handle))?;
        }
    }
    Ok(())
}

fn main() -> Result<(), String> {
    let program = compile("__global__ void scale(float by, float* x) { x[threadIdx.x] *= by; }")?;
    let mut has_gpu = 0;
    check(unsafe { cuhitch_device_is_available(&mut has_gpu) })?;
    if has_gpu == 0 {
        println!("compiled, but there is no GPU to run on");
    } else {
        let mut numbers = [1.0, 2.0, 3.0, 4.0];
        double(program, &mut numbers)?;
        println!("{numbers:?}"); // [2.0, 4.0, 6.0, 8.0]
    }
    check(unsafe { cuhitch_drop(program) })
}
