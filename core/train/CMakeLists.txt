stagecraft_library(train SUBFOLDERS job fit profile loop results PUBLIC stagecraft_elsewhere stagecraft_engine stagecraft_hub)
