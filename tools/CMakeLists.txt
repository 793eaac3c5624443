# Loading a shared library costs about as much as reading a small profile, so the tools take the
# archive of each dependency that has one.
set(archives)
foreach(name deflate zstd lzma bz2 md yajl)
  find_library(SAMPLEPROF_TOOL_${name} NAMES lib${name}.a lib${name}_s.a ${name} REQUIRED)
  mark_as_advanced(SAMPLEPROF_TOOL_${name})
  list(APPEND archives ${SAMPLEPROF_TOOL_${name}})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(sprof_common STATIC ${sources})
target_include_directories(sprof_common PUBLIC common)
target_link_libraries(sprof_common PUBLIC sampleprof_static ${archives} m)
target_link_options(sprof_common INTERFACE LINKER:--as-needed)

foreach(tool sprof sprof-dump)
  file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.c)
  if(sources)
    add_executable(${tool} ${sources})
    target_link_libraries(${tool} PRIVATE sprof_common)
  endif()
endforeach()
