file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h options/* commands/*)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(stagecraft_cli STATIC ${sources})
target_link_libraries(stagecraft_cli PUBLIC stagecraft_api PRIVATE CLI11::CLI11)
target_compile_definitions(stagecraft_cli PRIVATE STAGECRAFT_VERSION="${PROJECT_VERSION}")
stagecraft_unite(stagecraft_cli cli)

file(GLOB sources CONFIGURE_DEPENDS engine/*.cpp engine/*.h)
add_library(stagecraft_module MODULE ${sources})
stagecraft_unite(stagecraft_module)
target_link_libraries(stagecraft_module PRIVATE stagecraft_cli stagecraft_train)
target_link_options(stagecraft_module PRIVATE -Wl,--no-undefined -Wl,--exclude-libs,ALL)
set_target_properties(stagecraft_module PROPERTIES OUTPUT_NAME stagecraft_engine LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_executable(stagecraft main.cpp)
target_link_libraries(stagecraft PRIVATE stagecraft_cli ${CMAKE_DL_LIBS})
target_compile_definitions(stagecraft PRIVATE STAGECRAFT_ENGINE="$<TARGET_FILE_NAME:stagecraft_module>")
set_property(TARGET stagecraft APPEND PROPERTY BUILD_RPATH ${PROJECT_BINARY_DIR}/lib)
# Exported, its unoptimised copies of templates would stand in for those of every library that it loads.
file(CONFIGURE OUTPUT hidden.map CONTENT "{ local: *; };")
target_link_options(stagecraft PRIVATE -Wl,--version-script=${CMAKE_CURRENT_BINARY_DIR}/hidden.map)
add_dependencies(stagecraft stagecraft_module)

# Parsing options and printing take no time worth optimising, and CLI11 is slow to compile.
foreach(target stagecraft stagecraft_cli stagecraft_module)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
