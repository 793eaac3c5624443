find_package(Threads REQUIRED)
set(dependencies deflate zstd lzma bz2 md Threads::Threads m)

file(GLOB sources CONFIGURE_DEPENDS
     base/*.c canon/*.c model/*.c reader/*.c writer/*.c ops/*.c collect/*.c)
add_library(sampleprof_objects OBJECT ${sources})
target_include_directories(sampleprof_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
target_compile_options(sampleprof_objects PRIVATE -fno-semantic-interposition)

add_library(sampleprof SHARED $<TARGET_OBJECTS:sampleprof_objects>)
add_library(sampleprof_static STATIC $<TARGET_OBJECTS:sampleprof_objects>)
foreach(library sampleprof sampleprof_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME sampleprof)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${dependencies})
endforeach()
add_library(sampleprof::sampleprof ALIAS sampleprof)
add_library(sampleprof::sampleprof_static ALIAS sampleprof_static)
sampleprof_version_library(sampleprof)
