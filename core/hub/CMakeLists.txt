stagecraft_library(hub PUBLIC stagecraft_data)
target_compile_options(stagecraft_hub PRIVATE -O1)
# Where the executable finds it in a package too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/stagecraft)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/app/python ${PROJECT_BINARY_DIR}/share/stagecraft/python SYMBOLIC)
