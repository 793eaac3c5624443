# libsampleprof-llvm and the pass plugin, once for each supported major version of LLVM.
# SAMPLEPROF_LLVM_CONFIG_<major> names an llvm-config that is not on the PATH.

function(sampleprof_add_llvm major include_dir library)
  # LLVM may be built without RTTI and exceptions, and nothing here needs either. Its template
  # statics, such as the type ids of llvm::Any, must bind to the host's, so C++ stays visible.
  set(headers sampleprof_llvm_headers_${major})
  add_library(${headers} INTERFACE)
  target_include_directories(${headers} SYSTEM INTERFACE ${include_dir})
  target_include_directories(${headers} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(${headers} INTERFACE cxx_std_17)
  target_compile_options(${headers} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti -fno-exceptions>)

  file(GLOB sources CONFIGURE_DEPENDS lib/llvm/*.c lib/llvm/*.cpp)
  set(archive sampleprof_llvm_static_${major})
  add_library(${archive} STATIC ${sources})
  target_include_directories(${archive} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${archive} PUBLIC ${headers} sampleprof_static)

  set(shared sampleprof-llvm-${major})
  add_library(${shared} SHARED $<TARGET_OBJECTS:${archive}>)
  add_library(sampleprof::${shared} ALIAS ${shared})
  target_include_directories(${shared} SYSTEM INTERFACE ${include_dir})
  target_link_libraries(${shared} PUBLIC sampleprof ${library}
                        PRIVATE $<BUILD_INTERFACE:sampleprof_static>)
  sampleprof_version_library(${shared} ${PROJECT_SOURCE_DIR}/lib/llvm/exports.map)

  # The plugin is one file, and takes LLVM from the program that loads it.
  file(GLOB sources CONFIGURE_DEPENDS tools/plugin/*.c tools/plugin/*.cpp)
  set(plugin sampleprof-${major})
  add_library(${plugin} MODULE ${sources})
  set_target_properties(${plugin} PROPERTIES PREFIX "")
  target_link_libraries(${plugin} PRIVATE ${archive})
  target_link_options(${plugin} PRIVATE LINKER:--exclude-libs,ALL)

  if(SAMPLEPROF_INSTALL)
    sampleprof_use_install_rpath(${shared} ${plugin})
    set_target_properties(${shared} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${shared} EXPORT sampleprof)
    install(TARGETS ${plugin} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endfunction()

include(CheckLanguage)
check_language(CXX)
foreach(major 22 19)
  find_program(SAMPLEPROF_LLVM_CONFIG_${major} llvm-config-${major})
  if(NOT SAMPLEPROF_LLVM_CONFIG_${major} OR NOT CMAKE_CXX_COMPILER)
    continue()
  endif()
  execute_process(COMMAND ${SAMPLEPROF_LLVM_CONFIG_${major}} --includedir --libdir
                  OUTPUT_VARIABLE folders OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ";" folders "${folders}")
  list(POP_FRONT folders include_dir library_dir)
  set(library ${library_dir}/libLLVM-${major}.so)
  if(EXISTS ${include_dir}/llvm/Passes/PassBuilder.h AND EXISTS ${library})
    enable_language(CXX)
    sampleprof_add_llvm(${major} ${include_dir} ${library})
    list(APPEND SAMPLEPROF_LLVM_MAJORS ${major})
  endif()
endforeach()

if(NOT SAMPLEPROF_LLVM_MAJORS)
  message(STATUS "Found no LLVM 22 or 19 with headers and a C++ compiler: leaving out the plugin, "
                 "libsampleprof-llvm and sprof's reading of IR")
  return()
endif()
list(JOIN SAMPLEPROF_LLVM_MAJORS " and " found)
message(STATUS "Building the plugin and libsampleprof-llvm for LLVM ${found}")

# The newest LLVM reads the IR of the older ones too, so it has the plain name and serves sprof.
list(GET SAMPLEPROF_LLVM_MAJORS 0 newest)
set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libsampleprof-llvm.so)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK libsampleprof-llvm-${newest}.so ${link} SYMBOLIC)
if(SAMPLEPROF_INSTALL)
  install(FILES ${link} TYPE LIB)
endif()
if(TARGET sprof)
  add_dependencies(sprof sampleprof-llvm-${newest})
  target_include_directories(sprof SYSTEM PRIVATE
    $<TARGET_PROPERTY:sampleprof_llvm_headers_${newest},INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(sprof PRIVATE SPROF_LLVM_ADDON="llvm-${newest}")
endif()
