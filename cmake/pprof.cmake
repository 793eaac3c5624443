# sampleprof_pprof_messages: the code that protobuf-c makes of pprof's messages, for the add-ons
# that read and write them. There is no such target without protobuf-c.
include_guard(GLOBAL)
find_program(SAMPLEPROF_PROTOC_C protoc-c)
find_library(SAMPLEPROF_PROTOBUF_C protobuf-c)
if(NOT SAMPLEPROF_PROTOC_C OR NOT SAMPLEPROF_PROTOBUF_C)
  return()
endif()

set(proto ${PROJECT_SOURCE_DIR}/lib/pprof)
set(made ${CMAKE_CURRENT_BINARY_DIR}/messages)
file(MAKE_DIRECTORY ${made})
add_custom_command(OUTPUT ${made}/pprof.pb-c.c ${made}/pprof.pb-c.h DEPENDS ${proto}/pprof.proto
                   COMMAND ${SAMPLEPROF_PROTOC_C} -I${proto} --c_out=${made} pprof.proto VERBATIM)
add_library(sampleprof_pprof_messages STATIC ${made}/pprof.pb-c.c)
target_include_directories(sampleprof_pprof_messages SYSTEM PUBLIC ${made})
target_link_libraries(sampleprof_pprof_messages PUBLIC ${SAMPLEPROF_PROTOBUF_C})
