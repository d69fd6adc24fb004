add_library(stagecraft_options INTERFACE)
target_include_directories(stagecraft_options INTERFACE ${PROJECT_SOURCE_DIR})
# Structs give their members defaults, so leaving one out of an initialiser is intended.
target_compile_options(stagecraft_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra $<$<BOOL:${STAGECRAFT_STRICT}>:-Werror> -Wno-missing-field-initializers>)
target_link_libraries(stagecraft_options INTERFACE fmt::fmt Threads::Threads)

set(STAGECRAFT_APART "^$" CACHE STRING "Sources whose paths match are compiled one by one, for quick rebuilds")

# stagecraft_unite(TARGET [UNIT]): compiles the target's sources a folder at a time, or all as that unit. Most of what a
# file costs the compiler and clang-tidy is its headers, which its neighbours share. So their private names must differ.
function(stagecraft_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "${STAGECRAFT_APART}")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(ARGN)
      set(group ${ARGN})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# stagecraft_library(NAME [SUBFOLDERS ...] [PUBLIC ...] [PRIVATE ...]): the target stagecraft_NAME from the sources of the
# folder and of those subfolders, which are compiled as one unit.
function(stagecraft_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SUBFOLDERS;PUBLIC;PRIVATE")
  list(TRANSFORM given_SUBFOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h ${given_SUBFOLDERS})
  add_library(stagecraft_${name} STATIC ${sources})
  stagecraft_unite(stagecraft_${name} ${name})
  target_link_libraries(stagecraft_${name} PUBLIC stagecraft_options ${given_PUBLIC} PRIVATE ${given_PRIVATE})
endfunction()

# stagecraft_test(NAME LIBRARY...): the GoogleTest program test_NAME from the folder's sources.
function(stagecraft_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
  add_executable(test_${name} ${sources})
  stagecraft_unite(test_${name})
  target_link_libraries(test_${name} PRIVATE stagecraft_options GTest::gmock GTest::gtest ${ARGN})
  # Nearly all of a test's time is spent in the libraries, and unoptimised tests compile in half the time.
  target_compile_options(test_${name} PRIVATE -O0)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600
                       ENVIRONMENT OMP_WAIT_POLICY=passive)  # tests share the cores
endfunction()
