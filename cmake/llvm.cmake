# libsampleprof-llvm and the pass plugin, once for each major version of LLVM from 19 up that has
# its headers. SAMPLEPROF_LLVM_CONFIG_<major> names an llvm-config that is not on the PATH, or is OFF
# to leave that version out.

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
  target_link_libraries(${plugin} PRIVATE ${archive} ${CMAKE_DL_LIBS})
  target_link_options(${plugin} PRIVATE LINKER:--exclude-libs,ALL)

  if(SAMPLEPROF_INSTALL)
    sampleprof_use_install_rpath(${shared} ${plugin})
    set_target_properties(${shared} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${shared} EXPORT sampleprof)
    install(TARGETS ${plugin} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endfunction()

# Sets `majors`, newest first, and `config_<major>` to the llvm-config of each.
function(sampleprof_find_llvm)
  cmake_path(CONVERT "$ENV{PATH}" TO_CMAKE_PATH_LIST folders)
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /bin OUTPUT_VARIABLE prefixes)
  set(configs)
  foreach(folder ${prefixes} ${folders})
    file(GLOB found ${folder}/llvm-config ${folder}/llvm-config-[0-9][0-9])
    list(APPEND configs ${found})
  endforeach()
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^SAMPLEPROF_LLVM_CONFIG_[0-9]+$")
  foreach(name ${names})
    if(${name})
      list(PREPEND configs ${${name}})
    endif()
  endforeach()

  set(majors)
  foreach(config ${configs})
    execute_process(COMMAND ${config} --version OUTPUT_VARIABLE version ERROR_QUIET)
    string(REGEX MATCH "^[0-9]+" major "${version}")
    if(major GREATER_EQUAL 19 AND NOT major IN_LIST majors
       AND NOT "${SAMPLEPROF_LLVM_CONFIG_${major}}" STREQUAL OFF)
      list(APPEND majors ${major})
      set(config_${major} ${config} PARENT_SCOPE)
    endif()
  endforeach()
  list(SORT majors COMPARE NATURAL ORDER DESCENDING)
  set(majors ${majors} PARENT_SCOPE)
endfunction()

# check_language() remembers a failure, but a compiler may have been installed since.
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)
endif()
include(CheckLanguage)
check_language(CXX)
set(majors)
if(CMAKE_CXX_COMPILER AND NOT CMAKE_CROSSCOMPILING)
  sampleprof_find_llvm()
endif()
foreach(major ${majors})
  execute_process(COMMAND ${config_${major}} --includedir
                  OUTPUT_VARIABLE include_dir OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ${config_${major}} --link-shared --libfiles
                  OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(EXISTS "${include_dir}/llvm/Passes/PassBuilder.h" AND EXISTS "${library}")
    enable_language(CXX)
    sampleprof_add_llvm(${major} ${include_dir} ${library})
    list(APPEND SAMPLEPROF_LLVM_MAJORS ${major})
  endif()
endforeach()

if(NOT SAMPLEPROF_LLVM_MAJORS)
  message(STATUS "Found no LLVM from 19 up with headers and a C++ compiler: leaving out the "
                 "plugin, libsampleprof-llvm and sprof's reading of IR")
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
