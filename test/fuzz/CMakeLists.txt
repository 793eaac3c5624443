# Each file is a libFuzzer target. scripts/fuzz builds and runs them.
add_custom_target(fuzzers)
add_library(fuzz_exercise STATIC ../support/exercise.c ../support/stale_example.c)
target_include_directories(fuzz_exercise PUBLIC ../support ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(fuzz_exercise PUBLIC sampleprof_static)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE ${SAMPLEPROF_ADDON_ARCHIVES} fuzz_exercise)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
