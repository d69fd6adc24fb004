stagecraft_library(model SUBFOLDERS batch pt2 zoo PUBLIC stagecraft_settings)
