# libsampleprof-debuginfo. The elfutils libraries are under the LGPL, and are linked dynamically.
find_path(SAMPLEPROF_LIBDW_INCLUDE elfutils/libdw.h)
find_library(SAMPLEPROF_LIBDW libdw.so)
find_library(SAMPLEPROF_LIBELF libelf.so)
if(NOT SAMPLEPROF_LIBDW_INCLUDE OR NOT SAMPLEPROF_LIBDW OR NOT SAMPLEPROF_LIBELF)
  message(STATUS "libdw or libelf is not installed: leaving out all that reads a binary's DWARF")
  return()
endif()

sampleprof_add_addon(debuginfo ${SAMPLEPROF_LIBDW} ${SAMPLEPROF_LIBELF})
target_include_directories(sampleprof_debuginfo_static SYSTEM PUBLIC ${SAMPLEPROF_LIBDW_INCLUDE})
