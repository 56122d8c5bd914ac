# For "cmake -C". A project may look for CUDA in several ways, and each must lead to this root.
set(CUDAToolkit_ROOT "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "For FindCUDAToolkit")
set(CUDA_TOOLKIT_ROOT_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "For FindCUDA")
set(CMAKE_INCLUDE_PATH "${CMAKE_CURRENT_LIST_DIR}/include" CACHE STRING "For cuDNN and the like")
set(CMAKE_LIBRARY_PATH "${CMAKE_CURRENT_LIST_DIR}/lib64" CACHE STRING "For cuDNN and the like")
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/bin/nvcc.profile")
  set(CMAKE_CUDA_COMPILER "${CMAKE_CURRENT_LIST_DIR}/bin/nvcc" CACHE FILEPATH "CUDA compiler")
endif()
