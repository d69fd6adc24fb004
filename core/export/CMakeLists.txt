stagecraft_library(export PUBLIC stagecraft_simulate)
find_program(GRAPHVIZ_DOT dot REQUIRED)
set_source_files_properties(graphviz.cpp PROPERTIES COMPILE_DEFINITIONS STAGECRAFT_DOT="${GRAPHVIZ_DOT}")
