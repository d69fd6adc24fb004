stagecraft_library(settings PUBLIC stagecraft_io)
# The table is built once, and compiles much sooner so.
target_compile_options(stagecraft_settings PRIVATE -O1)
