# Each C file here is a program, built as build/bench/<name>. bench/run builds load_llvm.cc itself,
# since only that needs LLVM.
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
if(NOT generate IN_LIST SAMPLEPROF_ADDONS_BUILT)
  list(FILTER sources EXCLUDE REGEX /records.c$) # it needs the kernel's headers
endif()
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(bench_${name} PRIVATE sampleprof_static Threads::Threads m)
endforeach()
