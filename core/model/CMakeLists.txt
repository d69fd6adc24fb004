stagecraft_library(model SUBFOLDERS batch decoders fusion pt2 rewrites split zoo PUBLIC stagecraft_settings)
