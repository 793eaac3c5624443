# Loading a shared library costs about as much as reading a small profile, so the tools take the
# archive of each dependency that has one.
set(archives)
foreach(name elf z deflate zstd lzma bz2 md yajl)
  find_library(SAMPLEPROF_TOOL_${name} NAMES lib${name}.a lib${name}_s.a ${name} REQUIRED)
  mark_as_advanced(SAMPLEPROF_TOOL_${name})
  list(APPEND archives ${SAMPLEPROF_TOOL_${name}})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(sprof_common STATIC ${sources})
target_include_directories(sprof_common PUBLIC common)
# The archives must follow the library, and precede the shared objects that its target brings.
target_link_libraries(sprof_common PUBLIC $<TARGET_FILE:sampleprof_static> ${archives}
                      sampleprof_static m)
target_link_options(sprof_common INTERFACE LINKER:--as-needed)

foreach(tool sprof sprof-dump)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${tool}/*.c)
  add_executable(${tool} ${sources})
  target_include_directories(${tool} PRIVATE ${tool})
  target_link_libraries(${tool} PRIVATE sprof_common)
endforeach()

target_compile_definitions(sprof PRIVATE SPROF_LIBRARY_DIR="${bin_to_lib}"
                           SPROF_SOVERSION="${PROJECT_VERSION_MAJOR}")
target_link_libraries(sprof PRIVATE ${CMAKE_DL_LIBS})

# The demangler is under GNU licences, so only sprof links it.
find_library(SAMPLEPROF_TOOL_iberty iberty REQUIRED)
mark_as_advanced(SAMPLEPROF_TOOL_iberty)
target_link_libraries(sprof PRIVATE ${SAMPLEPROF_TOOL_iberty})

file(GLOB sources CONFIGURE_DEPENDS sprof/report/page/*)
set(page ${CMAKE_CURRENT_BINARY_DIR}/report_page.c)
add_custom_command(OUTPUT ${page} DEPENDS ${sources} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/sprof/report/page/embed.cmake)
target_sources(sprof PRIVATE ${page})
