# sampleprof_prepare() and sampleprof_optimize(), for projects that find the installed package.
# docs/builds.md describes them. The global properties SAMPLEPROF_BINDIR and SAMPLEPROF_LIBDIR say
# where sprof and the plugins are.
cmake_policy(VERSION 3.19)

# Sets `out` to the enabled languages among C and C++, whose compilers must be clang or GCC.
function(_sampleprof_languages out)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX)$")
  foreach(language IN LISTS languages)
    if(NOT CMAKE_${language}_COMPILER_ID MATCHES "^(Clang|GNU)$")
      message(FATAL_ERROR "sampleprof knows the flags of clang and GCC, but the ${language} "
                          "compiler is '${CMAKE_${language}_COMPILER_ID}'")
    endif()
  endforeach()
  set(${out} ${languages} PARENT_SCOPE)
endfunction()

function(_sampleprof_add_flags target language)
  foreach(flag IN LISTS ARGN)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${flag}>")
  endforeach()
endfunction()

function(sampleprof_prepare target)
  cmake_parse_arguments(PARSE_ARGV 1 given PROBES "" "")
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: sampleprof_prepare(TARGET [PROBES])")
  endif()
  _sampleprof_languages(languages)
  foreach(language IN LISTS languages)
    set(flags -g)
    if(NOT CMAKE_${language}_COMPILER_ID STREQUAL "GNU")
      list(APPEND flags
           $<IF:$<BOOL:${given_PROBES}>,-fpseudo-probe-for-profiling,-fdebug-info-for-profiling>)
    elseif(given_PROBES)
      message(FATAL_ERROR "sampleprof_prepare(${target} PROBES): GCC has no pseudo-probes")
    endif()
    _sampleprof_add_flags(${target} ${language} ${flags})
  endforeach()
  target_link_options(${target} PRIVATE LINKER:--build-id)
endfunction()

# Sets `out` to the profile's traits, among "probe", "uniq" and "fs-discriminator". A slice without
# functions has them in its section table, whatever the format of the profile.
function(_sampleprof_read_traits out profile)
  get_property(bindir GLOBAL PROPERTY SAMPLEPROF_BINDIR)
  execute_process(COMMAND "${bindir}/sprof" slice "${profile}" --symbols=/dev/null -o -
                  COMMAND "${bindir}/sprof" show --show-sec-info-only -
                  RESULTS_VARIABLE statuses OUTPUT_VARIABLE sections ERROR_VARIABLE errors)
  if(NOT statuses STREQUAL "0;0")
    string(REGEX MATCH "[^\n]*error: [^\n]*" error "${errors}")
    message(FATAL_ERROR "${bindir}/sprof cannot read the profile (${statuses}):\n ${error}")
  endif()
  string(REGEX MATCHALL "probe|uniq|fs-discriminator" traits "${sections}")
  set(${out} ${traits} PARENT_SCOPE)
endfunction()

# Sets `out` to a copy of the profile under the flags of sprof convert that follow. Targets share
# it, and it is made again only for a profile with another hash.
function(_sampleprof_convert out profile hash)
  get_property(bindir GLOBAL PROPERTY SAMPLEPROF_BINDIR)
  string(MD5 key "${profile};${ARGN}")
  set(folder "${CMAKE_BINARY_DIR}/sampleprof/${key}")
  set(copy "${folder}/${hash}.afdo")
  if(NOT EXISTS "${copy}")
    file(REMOVE_RECURSE "${folder}")
    file(MAKE_DIRECTORY "${folder}")
    execute_process(COMMAND "${bindir}/sprof" convert "${profile}" ${ARGN} -o "${copy}"
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${out} "${copy}" PARENT_SCOPE)
endfunction()

# Sets `out` to what the language's compiler prints for the arguments, or to NOTFOUND if it fails.
function(_sampleprof_ask out language)
  separate_arguments(first UNIX_COMMAND "${CMAKE_${language}_COMPILER_ARG1}")
  execute_process(COMMAND "${CMAKE_${language}_COMPILER}" ${first} ${ARGN}
                  RESULT_VARIABLE status OUTPUT_VARIABLE answer ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(answer NOTFOUND)
  endif()
  set(${out} "${answer}" PARENT_SCOPE)
endfunction()

# Sets `out` to the plugin for this clang, or to nothing. A vendor's clang may load none.
function(_sampleprof_find_plugin out language major)
  get_property(libdir GLOBAL PROPERTY SAMPLEPROF_LIBDIR)
  set(plugin "${libdir}/sampleprof-${major}.so")
  _sampleprof_ask(assembly ${language} "-fpass-plugin=${plugin}" -S -x c /dev/null -o -)
  if(NOT assembly)
    set(plugin "")
  endif()
  set(${out} "${plugin}" PARENT_SCOPE)
endfunction()

# Sets `out` to the profile if this clang reads it without the plugin, or else to a copy that it does.
function(_sampleprof_make_plain out language profile hash)
  get_property(plain GLOBAL PROPERTY "SAMPLEPROF_PLAIN ${language} ${profile}")
  if(NOT plain)
    set(plain "${profile}")
    _sampleprof_ask(assembly ${language} "-fprofile-sample-use=${profile}" -O1
                    -fpseudo-probe-for-profiling -S -x c /dev/null -o -)
    if(NOT assembly)
      _sampleprof_convert(plain "${profile}" ${hash} --extbinary)
    endif()
    set_property(GLOBAL PROPERTY "SAMPLEPROF_PLAIN ${language} ${profile}" "${plain}")
  endif()
  set(${out} "${plain}" PARENT_SCOPE)
endfunction()

# An LTO link loads the profile again, and only lld takes a plugin for that. This runs when all of
# the project has been read, since the linker may be chosen after the call.
function(_sampleprof_add_link_flags target language major plugin profile hash)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(type ${target} TYPE)
  string(REGEX REPLACE "CUTABLE$|_LIBRARY$" "" type ${type})
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  set(flags)
  foreach(name ${language}_FLAGS ${language}_FLAGS_${config} ${type}_LINKER_FLAGS
               ${type}_LINKER_FLAGS_${config})
    get_directory_property(value DIRECTORY "${folder}" DEFINITION CMAKE_${name})
    separate_arguments(value UNIX_COMMAND "${value}")
    list(APPEND flags ${value})
  endforeach()
  get_target_property(linker_type ${target} LINKER_TYPE)
  if(linker_type AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.29)
    get_directory_property(value DIRECTORY "${folder}"
                           DEFINITION CMAKE_${language}_USING_LINKER_${linker_type})
    list(APPEND flags ${value})
  endif()
  foreach(property LINK_FLAGS LINK_OPTIONS LINK_LIBRARIES)
    get_target_property(value ${target} ${property})
    string(GENEX_STRIP "${value}" value)
    string(REGEX MATCHALL "(-fuse-ld|--ld-path)=[^ ;]+" value "${value}")
    list(APPEND flags ${value})
  endforeach()

  _sampleprof_ask(linker ${language} ${flags} -Wl,--version)
  if(plugin AND linker MATCHES "LLD ${major}\\.")
    set(flags "-Wl,--load-pass-plugin=${plugin}")
  else()
    set(flags)
    _sampleprof_make_plain(profile ${language} "${profile}" ${hash})
  endif()
  foreach(flag "-fprofile-sample-use=${profile}" ${flags})
    target_link_options(${target} PRIVATE "$<$<LINK_LANGUAGE:${language}>:${flag}>")
  endforeach()
endfunction()

function(_sampleprof_clang_flags out target language major profile hash traits)
  # The build must name functions and places as the recorded one did.
  set(flags -fdebug-info-for-profiling)
  if("probe" IN_LIST traits)
    set(flags -fpseudo-probe-for-profiling)
  endif()
  if("uniq" IN_LIST traits)
    list(APPEND flags -funique-internal-linkage-names)
  endif()
  if("fs-discriminator" IN_LIST traits)
    list(APPEND flags "SHELL:-mllvm -enable-fs-discriminator")
  endif()

  _sampleprof_find_plugin(plugin ${language} ${major})
  if(plugin)
    list(APPEND flags "-fpass-plugin=${plugin}")
  else()
    message(STATUS "${target}: there is no sampleprof plugin that clang ${major} loads, so it "
                   "reads the profile itself")
    _sampleprof_make_plain(profile ${language} "${profile}" ${hash})
  endif()
  set(${out} "-fprofile-sample-use=${profile}" ${flags} PARENT_SCOPE)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "EXECUTABLE|SHARED|MODULE")
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [=[${CMAKE_SOURCE_DIR}]=]
      CALL _sampleprof_add_link_flags ${target} ${language} ${major} [=[${plugin}]=]
           [=[${profile}]=] ${hash})")
  endif()
endfunction()

function(_sampleprof_gcc_flags out major profile hash)
  if(major GREATER_EQUAL 16)
    set(version 3)
  elseif(major GREATER_EQUAL 12)
    set(version 2)
  else()
    set(version 1)
  endif()
  _sampleprof_convert(profile "${profile}" ${hash} --gcc --gcov-version=${version})
  set(${out} "-fauto-profile=${profile}" PARENT_SCOPE)
endfunction()

# A build without a type has no -O, and then the compiler ignores the profile without a word.
function(_sampleprof_check_level target)
  get_target_property(options ${target} COMPILE_OPTIONS)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES
     AND NOT "${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS} ${options}" MATCHES "-O")
    message(WARNING "${target} is built without optimization, so its profile will have no effect. "
                    "Set CMAKE_BUILD_TYPE to Release or RelWithDebInfo.")
  endif()
endfunction()

function(sampleprof_optimize target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" PROFILE "")
  if(NOT given_PROFILE OR DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: sampleprof_optimize(TARGET PROFILE FILE)")
  endif()
  get_filename_component(profile "${given_PROFILE}" ABSOLUTE)
  if(NOT EXISTS "${profile}" OR IS_DIRECTORY "${profile}")
    message(FATAL_ERROR "sampleprof_optimize(${target}): there is no file ${profile}")
  endif()

  # The hash is among the flags, so new content rebuilds every source, however it joined the target.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${profile}")
  file(MD5 "${profile}" hash)
  target_compile_definitions(${target} PRIVATE SAMPLEPROF_PROFILE_MD5=${hash})

  _sampleprof_read_traits(traits "${profile}")
  _sampleprof_languages(languages)
  foreach(language IN LISTS languages)
    string(REGEX MATCH "^[0-9]+" major "${CMAKE_${language}_COMPILER_VERSION}")
    if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
      _sampleprof_clang_flags(flags ${target} ${language} ${major} "${profile}" ${hash} "${traits}")
    elseif("probe" IN_LIST traits)
      message(FATAL_ERROR "sampleprof_optimize(${target}): GCC has no pseudo-probes, so it cannot "
                          "use ${profile}")
    else()
      _sampleprof_gcc_flags(flags ${major} "${profile}" ${hash})
    endif()
    _sampleprof_add_flags(${target} ${language} ${flags})
  endforeach()
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _sampleprof_check_level ${target})")
endfunction()
