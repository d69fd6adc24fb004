stagecraft_library(engine SUBFOLDERS ops state runtime probes
                   PUBLIC stagecraft_simulate stagecraft_run stagecraft_device PRIVATE libtorch)
# This code only hands work to LibTorch, and compiles much sooner so.
target_compile_options(stagecraft_engine PRIVATE -O1)
