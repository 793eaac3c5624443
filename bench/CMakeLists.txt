# The programs that bench/run needs. It builds load_llvm.cc itself, since only that needs LLVM.
foreach(name generate load)
  add_executable(bench_${name} ${name}.c)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(bench_${name} PRIVATE sampleprof_static m)
endforeach()
