cmake_minimum_required(VERSION 3.21)
project(sampleprof VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Fast reader, writer and tools for LLVM sample profiles")

option(SAMPLEPROF_TOOLS "Build sprof and sprof-dump" ${PROJECT_IS_TOP_LEVEL})
option(SAMPLEPROF_TESTS "Build the tests, if cmocka is installed" ${PROJECT_IS_TOP_LEVEL})
option(SAMPLEPROF_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${SAMPLEPROF_WERROR}>:-Werror>)

add_subdirectory(lib)
if(SAMPLEPROF_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(bench)
endif()
if(SAMPLEPROF_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
