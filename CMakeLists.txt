# For FetchContent and add_subdirectory. While the project is configured, Meson builds cuhitch and
# installs it in the build folder. The targets are then those of find_package(cuhitch).
cmake_minimum_required(VERSION 3.18)
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  message(FATAL_ERROR "This file is for projects that include cuhitch. "
    "To build cuhitch itself, use Meson: see docs/installing.md.")
endif()
project(cuhitch LANGUAGES C CXX)
if(TARGET cuhitch::cuhitch)
  return()
endif()

set(CUHITCH_MESON_OPTIONS "" CACHE STRING "More arguments for cuhitch's meson setup, as a list")
find_program(CUHITCH_MESON meson)
if(NOT CUHITCH_MESON)
  message(FATAL_ERROR "Building cuhitch needs Meson and Ninja on PATH: pip install meson ninja")
endif()

set(compilers "")
if(NOT CMAKE_CROSSCOMPILING)
  foreach(language C CXX)
    separate_arguments(rest NATIVE_COMMAND "${CMAKE_${language}_COMPILER_ARG1}")
    set(words ${CMAKE_${language}_COMPILER_LAUNCHER} "${CMAKE_${language}_COMPILER}" ${rest})
    list(JOIN words "\" \"" ${language}_words)
  endforeach()
  set(compilers "CC=\"${C_words}\"" "CXX=\"${CXX_words}\"")
elseif(NOT CUHITCH_MESON_OPTIONS MATCHES "--cross-file")
  message(FATAL_ERROR "To cross-compile cuhitch, set CUHITCH_MESON_OPTIONS to --cross-file=FILE. "
    "${PROJECT_SOURCE_DIR}/tools/cross has such files.")
endif()

function(run_meson step)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env ${compilers} "${CUHITCH_MESON}" ${step} ${ARGN}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "cuhitch's `meson ${step}` failed:\n${output}")
  endif()
endfunction()

set(build "${PROJECT_BINARY_DIR}/meson")
set(prefix "${PROJECT_BINARY_DIR}/prefix")
set(wanted "${PROJECT_SOURCE_DIR};${compilers};${CUHITCH_MESON_OPTIONS}")
if(NOT (EXISTS "${build}/build.ninja" AND wanted STREQUAL "${CUHITCH_MESON_SET_UP}"))
  message(STATUS "Building cuhitch, which takes a few minutes")
  # Meson would keep the compilers and the options of an earlier setup.
  file(REMOVE_RECURSE "${build}/meson-private" "${build}/build.ninja" "${prefix}")
  run_meson(setup "${build}" "${PROJECT_SOURCE_DIR}" "--prefix=${prefix}" --libdir=lib
    ${CUHITCH_MESON_OPTIONS})
  set(CUHITCH_MESON_SET_UP "${wanted}" CACHE INTERNAL "")
endif()
run_meson(install -C "${build}" --only-changed --destdir=)

include("${prefix}/lib/cmake/cuhitch/cuhitch-config.cmake")
set_target_properties(cuhitch::cuhitch cuhitch::cuhitch_static cuhitch::cuda cuhitch::cuda_static
  PROPERTIES IMPORTED_GLOBAL TRUE)
