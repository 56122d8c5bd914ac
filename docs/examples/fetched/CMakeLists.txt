cmake_minimum_required(VERSION 3.24)
project(fetched LANGUAGES C)

include(FetchContent)

# One of GIT_URL, with GIT_TAG, SOURCE_URL and PREBUILT_URL is given with -D.
if(GIT_URL)
  FetchContent_Declare(cuhitch GIT_REPOSITORY "${GIT_URL}" GIT_TAG "${GIT_TAG}")
  FetchContent_MakeAvailable(cuhitch)
elseif(SOURCE_URL)
  FetchContent_Declare(cuhitch URL "${SOURCE_URL}")
  FetchContent_MakeAvailable(cuhitch)
else()
  FetchContent_Declare(cuhitch URL "${PREBUILT_URL}")
  FetchContent_MakeAvailable(cuhitch)
  find_package(cuhitch 1 REQUIRED PATHS "${cuhitch_SOURCE_DIR}" NO_DEFAULT_PATH)
endif()

add_executable(count ../consumer/count.c)
target_link_libraries(count PRIVATE cuhitch::cuhitch)

add_executable(version_static ../consumer/version.c)
target_link_libraries(version_static PRIVATE cuhitch::cuda_static)
