# libsampleprof-pprof
include(${PROJECT_SOURCE_DIR}/cmake/pprof.cmake)
if(NOT TARGET sampleprof_pprof_messages)
  message(STATUS "protobuf-c is not installed: leaving out --show-format=pprof")
  return()
endif()

sampleprof_add_addon(pprof sampleprof_pprof_messages)
