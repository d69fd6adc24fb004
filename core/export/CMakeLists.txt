stagecraft_library(export PUBLIC stagecraft_simulate)
find_program(GRAPHVIZ_DOT dot REQUIRED)
set_source_files_properties(graphviz.cpp PROPERTIES COMPILE_DEFINITIONS STAGECRAFT_DOT="${GRAPHVIZ_DOT}")

set(trainer ${PROJECT_SOURCE_DIR}/resources/pytorch_trainer.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${trainer})
file(READ ${trainer} trainer_text)
file(CONFIGURE OUTPUT generated/pytorch_trainer.inc CONTENT "R\"python(@trainer_text@)python\"" @ONLY)
target_include_directories(stagecraft_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
