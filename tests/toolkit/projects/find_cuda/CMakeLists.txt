cmake_minimum_required(VERSION 3.18)
project(count C)

find_package(CUDA 12.9 EXACT REQUIRED)
add_executable(count ../../programs/count.c)
target_include_directories(count PRIVATE ${CUDA_INCLUDE_DIRS})
target_link_libraries(count ${CUDA_LIBRARIES} ${CUDA_CUDA_LIBRARY})
