cmake_minimum_required(VERSION 3.17)
project(dot LANGUAGES C)

find_package(CUDAToolkit 12 REQUIRED)
add_executable(dot dot.c)
target_link_libraries(dot PRIVATE CUDA::cudart CUDA::cublas)
