# An add-on is a library for what the core must not link. sprof loads one when a command needs it.

# sampleprof_add_addon(NAME LIBRARY...) builds the current folder, which has an exports.map, as
# libsampleprof-NAME. The archive sampleprof_NAME_static serves the tests and other add-ons.
function(sampleprof_add_addon name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  set(archive sampleprof_${name}_static)
  add_library(${archive} STATIC ${sources})
  target_include_directories(${archive} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  target_compile_options(${archive} PRIVATE -fno-semantic-interposition)
  target_link_libraries(${archive} PUBLIC ${ARGN} sampleprof_static)

  # The core's public calls come from its shared library, and the private ones of lib/base from
  # its archive.
  set(shared sampleprof-${name})
  add_library(${shared} SHARED $<TARGET_OBJECTS:${archive}>)
  add_library(sampleprof::${shared} ALIAS ${shared})
  target_link_libraries(${shared} PUBLIC sampleprof
                        PRIVATE $<BUILD_INTERFACE:${ARGN}> $<BUILD_INTERFACE:sampleprof_static>)
  target_link_options(${shared} PRIVATE LINKER:--as-needed)
  # Clang leaves a sanitizer's runtime to the program.
  if(NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    target_link_options(${shared} PRIVATE LINKER:--no-undefined)
  endif()
  sampleprof_version_library(${shared} ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  if(SAMPLEPROF_INSTALL)
    sampleprof_use_install_rpath(${shared})
    install(TARGETS ${shared} EXPORT sampleprof)
  endif()
  if(TARGET sprof)
    add_dependencies(sprof ${shared})
  endif()
endfunction()

# Each folder looks for what it needs, and says so if it is left out.
file(GLOB lists CONFIGURE_DEPENDS lib/*/CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_subdirectory(${folder})
  if(TARGET sampleprof-${name})
    list(APPEND SAMPLEPROF_ADDONS_BUILT ${name})
    list(APPEND SAMPLEPROF_ADDON_ARCHIVES sampleprof_${name}_static)
  endif()
endforeach()
