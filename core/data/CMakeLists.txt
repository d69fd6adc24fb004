# libjpeg-turbo's own interface reports errors by value, where the classic one needs setjmp.
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg>=3)
pkg_check_modules(pictures REQUIRED IMPORTED_TARGET libtiff-4 libwebp libwebpdemux)
find_package(GIF REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(download REQUIRED IMPORTED_TARGET libcurl libcrypto)
stagecraft_library(data SUBFOLDERS codecs images sources store PUBLIC stagecraft_settings
                   PRIVATE PkgConfig::turbojpeg PNG::PNG PkgConfig::pictures GIF::GIF
                           PkgConfig::archive PkgConfig::download)
# At -O2, GCC does not vectorise the loops over pixels.
set_source_files_properties(codecs/decode.cpp images/image_tensors.cpp images/preprocess.cpp images/resize.cpp
                            sources/shapes.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# A program that only downloads does not load the decoders, nor one that only decodes libcurl.
target_link_options(stagecraft_data INTERFACE -Wl,--as-needed)
