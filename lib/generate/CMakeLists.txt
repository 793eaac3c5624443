# libsampleprof-generate. It holds its own copy of what it needs from libsampleprof-debuginfo.
find_path(SAMPLEPROF_ZYDIS_INCLUDE Zydis/Zydis.h)
find_library(SAMPLEPROF_ZYDIS Zydis)
include(${PROJECT_SOURCE_DIR}/cmake/pprof.cmake)
if(NOT TARGET sampleprof_debuginfo_static OR NOT TARGET sampleprof_pprof_messages
   OR NOT SAMPLEPROF_ZYDIS_INCLUDE OR NOT SAMPLEPROF_ZYDIS)
  message(STATUS "libdw, libelf, Zydis or protobuf-c is not installed: leaving out sprof generate")
  return()
endif()

sampleprof_add_addon(generate sampleprof_debuginfo_static sampleprof_pprof_messages
                     ${SAMPLEPROF_ZYDIS} m)
target_include_directories(sampleprof_generate_static SYSTEM PUBLIC ${SAMPLEPROF_ZYDIS_INCLUDE})
