find_package(Qt6 REQUIRED COMPONENTS Widgets Network Test LinguistTools)

# Under the real one's name, so that the workbench finds it once a test has loaded it.
add_library(fake_nvml SHARED fake_nvml/nvml.cpp)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)

stagecraft_test(gui stagecraft_gui stagecraft_data Qt6::Network Qt6::Test)
target_compile_definitions(test_gui PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" LUPDATE="$<TARGET_FILE:Qt6::lupdate>" FAKE_NVML="$<TARGET_FILE:fake_nvml>")
set_source_files_properties(translations_test.cpp PROPERTIES
  COMPILE_DEFINITIONS BUILD_FOLDER="${PROJECT_BINARY_DIR}")
add_dependencies(test_gui fake_nvml core_texts)

add_executable(bench_window EXCLUDE_FROM_ALL ../bench/window.cpp)
target_link_libraries(bench_window PRIVATE stagecraft_gui Qt6::Test)
add_dependencies(bench_window stagecraft-gui)

add_executable(bench_editor EXCLUDE_FROM_ALL ../bench/editor.cpp)
target_link_libraries(bench_editor PRIVATE stagecraft_gui Qt6::Test)

# The workbench starts the `stagecraft` that lies beside it.
set_target_properties(test_gui bench_window bench_editor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(TARGET stagecraft)
  add_dependencies(test_gui stagecraft)
  add_dependencies(bench_editor stagecraft)
endif()
