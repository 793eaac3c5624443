if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  message(STATUS "Not Linux on x86-64: leaving out sprof record")
  return()
endif()

find_library(SAMPLEPROF_RECORD_ZYDIS Zydis)
mark_as_advanced(SAMPLEPROF_RECORD_ZYDIS)
if(NOT SAMPLEPROF_RECORD_ZYDIS)
  message(STATUS "Zydis is not installed: leaving out sprof record")
  return()
endif()

sampleprof_add_addon(record ${SAMPLEPROF_RECORD_ZYDIS})
