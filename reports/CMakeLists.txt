find_sources(sources */*.cpp)
find_sources(cli_sources cli/*.cpp commands/*.cpp)
list(REMOVE_ITEM sources ${cli_sources})

add_library(reports STATIC ${sources})
expose_folder(reports reports)
file(GLOB data_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/data ${PROJECT_SOURCE_DIR}/data/*.json)
embed_data(reports reports/support/data_files.h reports::embedded_files ${data_files})
target_link_libraries(reports PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE text_libraries Iconv::Iconv)
find_sources(hot_sources support/built_in_json.cpp support/encoding.cpp support/json.cpp support/json_parser.cpp
  support/text.cpp support/unicode.cpp gpu/names.cpp)
optimize_sources(reports ${hot_sources})

add_library(command_line STATIC ${cli_sources})
target_link_libraries(command_line PUBLIC reports PRIVATE CLI11::CLI11 Threads::Threads)
use_precompiled_header(common_header reports command_line)
compile_by_folder(reports command_line)
