# The Python package is its sources and a link to the library. The build tree has it in python/.
file(GLOB files CONFIGURE_DEPENDS sampleprof/*.py sampleprof/py.typed)
set(library libsampleprof.so.${PROJECT_VERSION_MAJOR})

set(package ${PROJECT_BINARY_DIR}/python/sampleprof)
foreach(file ${files})
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${package}/${name} COPYONLY)
endforeach()
file(CREATE_LINK ../../lib/${library} ${package}/libsampleprof.so SYMBOLIC)

set(SAMPLEPROF_PYTHON_DIR lib/python3/dist-packages
    CACHE STRING "Where under the prefix the Python package is installed")
if(SAMPLEPROF_INSTALL)
  set(destination ${SAMPLEPROF_PYTHON_DIR}/sampleprof)
  cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE full)
  file(RELATIVE_PATH to_library ${full} ${CMAKE_INSTALL_FULL_LIBDIR}/${library})
  set(link ${PROJECT_BINARY_DIR}/python-install/libsampleprof.so)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python-install)
  file(CREATE_LINK ${to_library} ${link} SYMBOLIC)
  install(FILES ${files} ${link} DESTINATION ${destination})
endif()
