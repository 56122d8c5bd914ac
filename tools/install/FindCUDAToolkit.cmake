# With this folder in CMAKE_MODULE_PATH, find_package(CUDAToolkit) gives cuhitch's mirror, for a
# project that has host code alone. What the mirror lacks comes from a real toolkit, if CMake's own
# module finds one. The variable CUHITCH_SOURCE_VERSION, such as 12040, is passed on to the compiler.
function(_cuhitch_refuse_nvcc)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(";${languages};" MATCHES ";CUDA;")
    message(FATAL_ERROR "cuhitch's FindCUDAToolkit is for host code alone, and this project enables "
      "the language CUDA. Take it off CMAKE_MODULE_PATH, and build with:\n"
      "  cuhitch toolkit DIR --from TOOLKIT\n  cmake -DCMAKE_CUDA_COMPILER=DIR/bin/nvcc ...")
  endif()
endfunction()
_cuhitch_refuse_nvcc()
if(NOT CMAKE_VERSION VERSION_LESS 3.19)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _cuhitch_refuse_nvcc)
endif()

find_package(cuhitch CONFIG REQUIRED PATHS "${CMAKE_CURRENT_LIST_DIR}/.." NO_DEFAULT_PATH
  NO_CMAKE_FIND_ROOT_PATH)

set(_cuhitch_mirrored cuda_driver cudart nvrtc nvml nvJitLink cublas cublasLt cufft curand)
get_target_property(_cuhitch_headers cuhitch::cuda INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(_cuhitch_library cuhitch::cuhitch IMPORTED_LOCATION)

# CMake's module leaves alone a target that is there already.
set(_cuhitch_new "")
foreach(_cuhitch_name IN LISTS _cuhitch_mirrored)
  foreach(_cuhitch_target CUDA::${_cuhitch_name} CUDA::${_cuhitch_name}_static)
    if(NOT TARGET ${_cuhitch_target})
      add_library(${_cuhitch_target} INTERFACE IMPORTED)
      list(APPEND _cuhitch_new ${_cuhitch_target})
    endif()
  endforeach()
endforeach()

# A real toolkit is optional, and may be of any release.
set(_cuhitch_request REQUIRED QUIETLY VERSION VERSION_RANGE)
foreach(_cuhitch_key IN LISTS _cuhitch_request)
  set(_cuhitch_asked_${_cuhitch_key} "${CUDAToolkit_FIND_${_cuhitch_key}}")
  unset(CUDAToolkit_FIND_${_cuhitch_key})
endforeach()
set(CUDAToolkit_FIND_QUIETLY TRUE)
unset(CUDAToolkit_INCLUDE_DIRS)
include("${CMAKE_ROOT}/Modules/FindCUDAToolkit.cmake")
if(NOT CUDAToolkit_FOUND)
  set(CUDAToolkit_INCLUDE_DIRS "")
  get_filename_component(CUDAToolkit_LIBRARY_DIR "${_cuhitch_library}" DIRECTORY)
  if(NOT TARGET CUDA::toolkit)
    add_library(CUDA::toolkit INTERFACE IMPORTED)
  endif()
endif()
foreach(_cuhitch_key IN LISTS _cuhitch_request)
  unset(CUDAToolkit_FIND_${_cuhitch_key})
  if(_cuhitch_asked_${_cuhitch_key})
    set(CUDAToolkit_FIND_${_cuhitch_key} "${_cuhitch_asked_${_cuhitch_key}}")
  endif()
endforeach()

foreach(_cuhitch_target IN LISTS _cuhitch_new)
  set_property(TARGET ${_cuhitch_target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES
    ${CUDAToolkit_INCLUDE_DIRS})
endforeach()

# The mirror's headers must come before a toolkit's, whichever target is linked first.
get_cmake_property(_cuhitch_found CACHE_VARIABLES)
list(FILTER _cuhitch_found INCLUDE REGEX "^CUDA_.*_LIBRARY$")
list(TRANSFORM _cuhitch_found REPLACE "^CUDA_(.*)_LIBRARY$" "CUDA::\\1")
foreach(_cuhitch_target IN LISTS _cuhitch_new _cuhitch_found ITEMS CUDA::toolkit CUDA::nvtx3)
  if(TARGET ${_cuhitch_target})
    get_property(_cuhitch_folders TARGET ${_cuhitch_target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
    list(REMOVE_ITEM _cuhitch_folders "${_cuhitch_headers}")
    set_property(TARGET ${_cuhitch_target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES
      "${_cuhitch_headers}" ${_cuhitch_folders})
    if(CUHITCH_SOURCE_VERSION)
      set_property(TARGET ${_cuhitch_target} APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
        CUHITCH_SOURCE_VERSION=${CUHITCH_SOURCE_VERSION})
    endif()
    # Its headers lead to the mirror's, so its users call cuhitch.
    set_property(TARGET ${_cuhitch_target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES cuhitch::cuda)
  endif()
endforeach()

foreach(_cuhitch_name IN LISTS _cuhitch_mirrored)
  set(CUDA_${_cuhitch_name}_LIBRARY "${_cuhitch_library}")
endforeach()
list(INSERT CUDAToolkit_INCLUDE_DIRS 0 "${_cuhitch_headers}")

# The version is that of the headers which host code sees.
set(_cuhitch_version "${CUHITCH_SOURCE_VERSION}")
if(NOT _cuhitch_version)
  file(STRINGS "${_cuhitch_headers}/cuda.h" _cuhitch_version REGEX "^#define CUDA_VERSION [0-9]+$")
  string(REGEX MATCH "[0-9]+$" _cuhitch_version "${_cuhitch_version}")
endif()
math(EXPR CUDAToolkit_VERSION_MAJOR "${_cuhitch_version} / 1000")
math(EXPR CUDAToolkit_VERSION_MINOR "${_cuhitch_version} % 1000 / 10")
set(CUDAToolkit_VERSION_PATCH 0)
set(CUDAToolkit_VERSION "${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}.0")

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(CUDAToolkit
  REQUIRED_VARS _cuhitch_headers
  VERSION_VAR CUDAToolkit_VERSION)
