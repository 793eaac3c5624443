cmake_minimum_required(VERSION 3.21)
project(sampleprof VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Fast reader, writer and tools for LLVM sample profiles")

option(SAMPLEPROF_TOOLS "Build sprof and sprof-dump" ${PROJECT_IS_TOP_LEVEL})
option(SAMPLEPROF_LLVM "Build the plugin and libsampleprof-llvm" ${PROJECT_IS_TOP_LEVEL})
option(SAMPLEPROF_ADDONS "Build the libraries that record, generate and read DWARF"
       ${PROJECT_IS_TOP_LEVEL})
option(SAMPLEPROF_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SAMPLEPROF_INSTALL "Add the rules that install and package" ${PROJECT_IS_TOP_LEVEL})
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

# Installed programs and libraries find the others relative to themselves, under any prefix.
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/${bin_to_lib})

# Gives installed targets that path in the build tree too. CMake would otherwise keep room for it
# with empty entries, which make the loader search the current directory.
function(sampleprof_use_install_rpath)
  set_target_properties(${ARGN} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# The trial script names no symbol, because lld refuses one that the trial program lacks.
include(CheckLinkerFlag)
file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/trial.map "TRIAL { global: *; };\n")
check_linker_flag(C LINKER:--version-script=${PROJECT_BINARY_DIR}/CMakeFiles/trial.map
                  SPROF_HAVE_VERSION_SCRIPT)

# Gives a shared library its SONAME and, if the linker can, symbol versions. Without them, hidden
# visibility still keeps the private names in.
function(sampleprof_version_library target script)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${script})
  if(SPROF_HAVE_VERSION_SCRIPT)
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  endif()
endfunction()

add_subdirectory(lib)
if(PROJECT_IS_TOP_LEVEL OR SAMPLEPROF_TESTS OR SAMPLEPROF_INSTALL)
  add_subdirectory(python)
endif()
if(SAMPLEPROF_TOOLS)
  add_subdirectory(tools)
endif()
if(SAMPLEPROF_ADDONS)
  include(cmake/addons.cmake)
endif()
if(SAMPLEPROF_LLVM)
  include(cmake/llvm.cmake)
endif()
if(SAMPLEPROF_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(test)
endif()
if(SAMPLEPROF_INSTALL)
  include(cmake/install.cmake)
endif()
