# The same targets as the system's packages give, compiled from the folder that `scripts/toolchain sources` fills.
# It serves where the system's binaries cannot: for WebAssembly, and for an older glibc.
enable_language(C)
set(sources ${GPUBENCH_LIBRARY_SOURCES})

function(add_header_library name folder)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} SYSTEM INTERFACE ${sources}/${folder})
endfunction()

# Their warnings are not this project's to mend.
function(add_source_library name folder)
  file(GLOB files ${ARGN})
  add_library(${name} STATIC ${files})
  target_include_directories(${name} SYSTEM PUBLIC ${sources}/${folder})
  target_compile_options(${name} PRIVATE -w -O2)
endfunction()

add_header_library(nlohmann_json::nlohmann_json nlohmann-json3/single_include)
add_header_library(CLI11::CLI11 cli11/include)
add_header_library(rapidjson rapidjson/include)

add_source_library(fmt fmtlib/include ${sources}/fmtlib/src/format.cc)
add_library(fmt::fmt ALIAS fmt)
if(EMSCRIPTEN)
  # clang 20 and later refuse the compile-time check of format strings in fmt 10 and earlier.
  target_compile_definitions(fmt PUBLIC FMT_CONSTEVAL=)
endif()

add_source_library(csv libcsv ${sources}/libcsv/libcsv.c)
add_source_library(utf8proc utf8proc ${sources}/utf8proc/utf8proc.c)
add_source_library(uchardet uchardet/src ${sources}/uchardet/src/*.cpp ${sources}/uchardet/src/LangModels/*.cpp)
add_library(text_libraries INTERFACE)
target_link_libraries(text_libraries INTERFACE csv utf8proc uchardet rapidjson)

if(NOT GPUBENCH_PLANNER_ONLY)
  add_source_library(google_benchmark benchmark/include ${sources}/benchmark/src/*.cc)
  set_source_files_properties(${sources}/benchmark/src/benchmark_main.cc PROPERTIES HEADER_FILE_ONLY ON)
  target_compile_definitions(google_benchmark PUBLIC BENCHMARK_STATIC_DEFINE PRIVATE HAVE_POSIX_REGEX BENCHMARK_VERSION="")
  target_link_libraries(google_benchmark PUBLIC Threads::Threads)
  add_library(benchmark::benchmark ALIAS google_benchmark)
endif()
