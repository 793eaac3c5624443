find_package(Threads REQUIRED)
set(dependencies deflate zstd lzma bz2 md Threads::Threads m)

# Every folder is part of the core, but for the add-ons, which are libraries of their own.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER sources EXCLUDE REGEX "^(llvm|debuginfo|generate|record|pprof)/")
add_library(sampleprof_objects OBJECT ${sources})
target_include_directories(sampleprof_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
target_compile_options(sampleprof_objects PRIVATE -fno-semantic-interposition)

# What goes beyond POSIX is in one file. -DSPROF_HAVE_fallocate=OFF and the like do without it.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
foreach(need fcntl.h:O_TMPFILE fcntl.h:fallocate sys/mman.h:MADV_HUGEPAGE
             sys/mman.h:MADV_DONTNEED sys/resource.h:RUSAGE_THREAD sys/uio.h:preadv2
             sys/xattr.h:lgetxattr pthread.h:pthread_attr_setaffinity_np)
  string(REPLACE : ";" need ${need})
  list(POP_FRONT need header symbol)
  check_symbol_exists(${symbol} ${header} SPROF_HAVE_${symbol})
  if(SPROF_HAVE_${symbol})
    set_property(SOURCE base/system.c APPEND PROPERTY COMPILE_DEFINITIONS SPROF_HAVE_${symbol})
  endif()
endforeach()

add_library(sampleprof SHARED $<TARGET_OBJECTS:sampleprof_objects>)
add_library(sampleprof_static STATIC $<TARGET_OBJECTS:sampleprof_objects>)
foreach(library sampleprof sampleprof_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME sampleprof)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${dependencies})
endforeach()
add_library(sampleprof::sampleprof ALIAS sampleprof)
add_library(sampleprof::sampleprof_static ALIAS sampleprof_static)
sampleprof_version_library(sampleprof ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
