# Each *_test.c is a cmocka program, and each cli/*.sh a script that finds the tools on its PATH.
# The scripts in package/ check what is delivered, and need a build without sanitizers.
find_library(SAMPLEPROF_CMOCKA cmocka)
if(SAMPLEPROF_CMOCKA)
  file(GLOB sources CONFIGURE_DEPENDS support/*.c)
  add_library(test_helpers STATIC ${sources})
  target_include_directories(test_helpers PUBLIC . support ${PROJECT_SOURCE_DIR}/lib)
  target_compile_definitions(test_helpers PUBLIC INPUTS_DIR="${PROJECT_SOURCE_DIR}/Inputs")
  target_link_libraries(test_helpers PUBLIC sampleprof_static ${SAMPLEPROF_CMOCKA} m)

  add_custom_target(unit_tests)
  function(add_unit_test name)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE test_helpers)
    add_dependencies(unit_tests ${name})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS unit
                         TIMEOUT $<IF:$<BOOL:${CMAKE_CROSSCOMPILING}>,3000,300>)
  endfunction()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*_test.c tools/*_test.c)
  if(NOT SAMPLEPROF_TOOLS)
    list(FILTER sources EXCLUDE REGEX /json_test.c$)
  endif()
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    # The tests in the folder of an add-on need it.
    file(RELATIVE_PATH folder ${CMAKE_CURRENT_SOURCE_DIR}/unit ${source})
    string(REGEX MATCH "^[a-z_]+" folder ${folder})
    if(folder AND EXISTS ${PROJECT_SOURCE_DIR}/lib/${folder}/CMakeLists.txt
       AND NOT folder IN_LIST SAMPLEPROF_ADDONS_BUILT)
      continue()
    endif()
    add_unit_test(${name} ${source})
    target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:sampleprof_${folder}_static>)
  endforeach()

  if(SAMPLEPROF_TOOLS)
    target_link_libraries(json_test PRIVATE sprof_common)
  endif()

  # Compiled here, system.c has none of Linux's calls, and it takes the place of the library's.
  add_unit_test(posix_output_test unit/base/output_test.c ../lib/base/system.c)

  foreach(major ${SAMPLEPROF_LLVM_MAJORS})
    set(name llvm_${major}_test)
    add_executable(${name} llvm/library_test.c)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE sampleprof-llvm-${major} ${SAMPLEPROF_CMOCKA})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS llvm)
  endforeach()

  # For the programs that include support/failing.h.
  set(wraps
      LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc
      LINKER:--wrap=strdup,--wrap=strndup,--wrap=libdeflate_alloc_compressor
      LINKER:--wrap=libdeflate_alloc_decompressor,--wrap=ZSTD_createCCtx
      LINKER:--wrap=ZSTD_createDCtx)
  target_link_options(allocation_test PRIVATE ${wraps})

  if(TARGET sampleprof_generate_static)
    add_executable(generate_library cli/generate/library.c)
    set_target_properties(generate_library PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(generate_library PRIVATE test_helpers sampleprof_generate_static)
    target_link_options(generate_library PRIVATE ${wraps})
  endif()
else()
  message(STATUS "cmocka is not installed: leaving out the unit tests")
endif()

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/compiler
     "${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${CMAKE_EXE_LINKER_FLAGS}\n")
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "\n" emulator)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/emulator "${emulator}")

function(add_script_tests folder)
  file(GLOB scripts CONFIGURE_DEPENDS ${folder}/*.sh)
  foreach(script ${scripts})
    cmake_path(GET script STEM name)
    add_test(NAME ${folder}/${name} COMMAND bash ${script})
    set_tests_properties(${folder}/${name} PROPERTIES LABELS ${folder} TIMEOUT 300
                         SKIP_RETURN_CODE 77 ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR})
  endforeach()
endfunction()

if(SAMPLEPROF_TOOLS)
  add_script_tests(cli)
  if(SAMPLEPROF_LLVM_MAJORS)
    add_script_tests(llvm)
  endif()
  add_script_tests(package)
endif()

if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
  add_subdirectory(fuzz)
endif()
