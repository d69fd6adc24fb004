stagecraft_library(base PRIVATE PkgConfig::xxhash reproc++ ZLIB::ZLIB)
