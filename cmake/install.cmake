# What `cmake --install` and `cpack -G DEB` deliver. Nothing installed names its own prefix.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/sampleprof TYPE INCLUDE)
install(TARGETS sampleprof sampleprof_static EXPORT sampleprof
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
sampleprof_use_install_rpath(sampleprof)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sampleprof)
install(EXPORT sampleprof NAMESPACE sampleprof:: FILE sampleprof-targets.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(sampleprof-config-version.cmake COMPATIBILITY SameMajorVersion)
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
configure_file(cmake/sampleprof-config.cmake.in package/sampleprof-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/sampleprof-config.cmake cmake/sampleprof-builds.cmake
              ${PROJECT_BINARY_DIR}/sampleprof-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/sampleprof.pc.in sampleprof.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sampleprof.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(SAMPLEPROF_TOOLS)
  foreach(tool sprof sprof-dump)
    sampleprof_use_install_rpath(${tool})
    install(TARGETS ${tool})
    install(FILES tools/completion.bash RENAME ${tool}
            DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  endforeach()
endif()

# The tools print their own manual pages, so those need tools that can run here.
if(SAMPLEPROF_TOOLS AND NOT CMAKE_CROSSCOMPILING)
  set(script ${PROJECT_SOURCE_DIR}/cmake/manual.cmake)
  add_custom_command(OUTPUT man1/sprof.1 DEPENDS sprof sprof-dump ${script} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DTOOLS=$<TARGET_FILE_DIR:sprof> -P ${script})
  add_custom_target(sampleprof_manual ALL DEPENDS man1/sprof.1)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 TYPE MAN)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The sampleprof project")
  set(CPACK_PACKAGE_DESCRIPTION "A C library, command-line tools and compiler plugins.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(SAMPLEPROF_TOOLS)
    set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/preinst
                                           ${PROJECT_SOURCE_DIR}/cmake/debian/postrm)
  endif()
  include(CPack)
endif()
