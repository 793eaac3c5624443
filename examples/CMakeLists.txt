# Each C file here is a program, built as build/examples/<name>.
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(example_${name} PRIVATE sampleprof::sampleprof Threads::Threads m)
endforeach()
