cmake_minimum_required(VERSION 3.18)
set(CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}")
project(count C)

find_package(CUDAToolkit 12.9 EXACT REQUIRED)
include(CheckLibraryExists)
check_library_exists("${CUDA_cuda_driver_LIBRARY}" cuInit "" HAS_INIT)
if(NOT HAS_INIT)
  message(FATAL_ERROR "cuInit does not link")
endif()

add_executable(count ../../programs/count.c)
target_link_libraries(count CUDA::cudart CUDA::cuda_driver)
install(TARGETS count)
