find_package(Qt6 REQUIRED COMPONENTS Widgets Svg PrintSupport LinguistTools)
set(CMAKE_AUTOMOC ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)

# Unoptimised, QCustomPlot compiles in a third of the time; the drawing itself happens in Qt.
add_library(qcustomplot STATIC ${QCUSTOMPLOT_DIR}/qcustomplot.cpp ${QCUSTOMPLOT_DIR}/qcustomplot.h)
target_include_directories(qcustomplot SYSTEM PUBLIC ${QCUSTOMPLOT_DIR})
target_compile_options(qcustomplot PRIVATE -O0 -w)
target_link_libraries(qcustomplot PUBLIC Qt6::Widgets Qt6::PrintSupport)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(stagecraft_gui STATIC ${sources})
stagecraft_unite(stagecraft_gui)
target_link_libraries(stagecraft_gui
  PUBLIC stagecraft_api Qt6::Widgets
  PRIVATE qcustomplot Qt6::Svg ${CMAKE_DL_LIBS})
# The work is done in Qt and in the core, so more optimisation here would only slow the build.
target_compile_options(stagecraft_gui PRIVATE -O1)

# resources/lessons/a.json is :/lessons/a.json
file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
qt_add_resources(stagecraft_gui resources BASE ${PROJECT_SOURCE_DIR}/resources PREFIX / FILES ${resources})

file(GLOB manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/images/*.png)
qt_add_resources(stagecraft_gui manual BASE ${PROJECT_SOURCE_DIR} PREFIX / FILES ${manual})

add_executable(stagecraft-gui main.cpp)
target_link_libraries(stagecraft-gui PRIVATE stagecraft_gui)
target_compile_definitions(stagecraft-gui PRIVATE STAGECRAFT_VERSION="${PROJECT_VERSION}")
add_custom_command(TARGET stagecraft-gui POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink stagecraft-gui $<TARGET_FILE_DIR:stagecraft-gui>/stagecraft-askpass)
if(TARGET stagecraft)
  add_dependencies(stagecraft-gui stagecraft)
endif()

include(lessons/texts.cmake)
write_lesson_texts(${PROJECT_BINARY_DIR}/lesson_texts.h)

file(GLOB_RECURSE core_sources ${PROJECT_SOURCE_DIR}/core/*.cpp ${PROJECT_SOURCE_DIR}/app/python/*.py)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/core_texts.h DEPENDS ${core_sources} common/texts.cmake
  COMMAND ${CMAKE_COMMAND} -DCORE=${PROJECT_SOURCE_DIR}/core -DHEADER=${PROJECT_BINARY_DIR}/core_texts.h
          -P ${CMAKE_CURRENT_SOURCE_DIR}/common/texts.cmake)
add_custom_target(core_texts DEPENDS ${PROJECT_BINARY_DIR}/core_texts.h)

# English needs only its plural forms. The target update_translations refreshes both files.
set(translations ${PROJECT_SOURCE_DIR}/translations)
qt_add_translations(stagecraft_gui
  SOURCE_TARGETS stagecraft_gui stagecraft-gui
  SOURCES ${PROJECT_BINARY_DIR}/lesson_texts.h ${PROJECT_BINARY_DIR}/core_texts.h
  PLURALS_TS_FILE ${translations}/stagecraft_en.ts
  TS_FILES ${translations}/stagecraft_zh_CN.ts
  LUPDATE_OPTIONS -locations none -no-obsolete
  LRELEASE_OPTIONS -silent)
add_dependencies(${PROJECT_NAME}_lupdate core_texts)
