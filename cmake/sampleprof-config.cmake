# Defines sampleprof::sampleprof, the shared library, and sampleprof::sampleprof_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/sampleprof-targets.cmake)
