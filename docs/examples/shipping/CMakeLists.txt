cmake_minimum_required(VERSION 3.18)
project(scaler NONE)

find_program(CUHITCH cuhitch REQUIRED)
add_custom_command(OUTPUT scale.fatbin DEPENDS scale.cu VERBATIM
  COMMAND ${CUHITCH} compile ${CMAKE_CURRENT_SOURCE_DIR}/scale.cu --arch=all -o scale.fatbin)
add_custom_target(kernels ALL DEPENDS scale.fatbin)
