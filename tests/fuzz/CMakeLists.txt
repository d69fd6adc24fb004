# A project of its own, built by fuzz.sh: it needs clang, and neither LibTorch nor Qt.
cmake_minimum_required(VERSION 3.25)
project(StagecraftFuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
get_filename_component(root ../.. ABSOLUTE)

find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET fmt libarchive libpng libtiff-4 libturbojpeg libwebp libwebpdemux
                  libxxhash libzip)
find_package(GIF REQUIRED)

set(patterns base/* io/* settings/* model/* model/*/* partition/* partition/*/* plan/* estimate/* data/* data/*/* run/*
             simulate/trace simulate/chrome_trace schedule/schedule_csv schedule/program api/file_kind
             engine/state/kernel_file)
list(TRANSFORM patterns PREPEND ${root}/core/)
list(TRANSFORM patterns APPEND .cpp)
file(GLOB sources CONFIGURE_DEPENDS *.cpp ${patterns})
list(FILTER sources EXCLUDE REGEX "/(download|child_process)\\.cpp$")

add_executable(fuzz ${sources})
target_include_directories(fuzz PRIVATE ${root})
target_precompile_headers(fuzz PRIVATE <filesystem> <fmt/ranges.h> <nlohmann/json.hpp>)
target_compile_definitions(fuzz PRIVATE _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz PRIVATE ${sanitizers} -O1 -gline-tables-only)
target_link_options(fuzz PRIVATE ${sanitizers})
target_link_libraries(fuzz PRIVATE PkgConfig::libraries GIF::GIF)
# The targets' own code only makes seeds, and would be the slowest to compile.
file(GLOB own *_targets.cpp)
set_source_files_properties(${own} PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)
