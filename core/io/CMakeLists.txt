stagecraft_library(io PUBLIC stagecraft_base nlohmann_json::nlohmann_json PRIVATE PkgConfig::zip)
