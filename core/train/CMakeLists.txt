stagecraft_library(train SUBFOLDERS job fit profile loop PUBLIC stagecraft_planner stagecraft_engine)
