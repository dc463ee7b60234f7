# What keeps a build short: ccache where it is installed, and one precompiled header for the libraries that most files
# include.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let another checkout, or another build folder, use the same cached objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_INODECACHE=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
# clang would refuse a cached precompiled header, whose sources look newer than it.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# Makes the target NAME, which precompiles the HEADERS.
function(add_precompiled_header name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_precompile_headers(${name} PRIVATE ${ARGN})
  target_compile_options(${name} PRIVATE ${coverage_for_fuzzer})
endfunction()

# The TARGETS are compiled with the header's own options, since a compiler accepts it only then.
function(use_precompiled_header name)
  foreach(target ${ARGN})
    target_precompile_headers(${target} REUSE_FROM ${name})
    # After a precompiled header, g++ 12 sees overruns in std::string's own code. clang and ASan still look for them.
    target_compile_options(${target} PRIVATE ${coverage_for_fuzzer}
      "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overflow;-Wno-stringop-overread>")
  endforeach()
endfunction()

# g++ crashes on a header that was precompiled at another level.
function(optimize_sources)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

set(common_headers <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <optional>
  <set> <span> <string> <variant> <vector> <fmt/core.h> <nlohmann/json.hpp>)
add_precompiled_header(common_header ${common_headers})
