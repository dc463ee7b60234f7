# What keeps a build short: ccache where it is installed, one precompiled header for the libraries that most files
# include, and a unity build.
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

# Compiles the TARGETS' files of each folder as one, which takes a quarter of the time: most of it goes to the templates
# of the standard library and JSON. So no two files of a folder may define the same private name.
function(compile_by_folder)
  foreach(target ${ARGN})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUBENCH_UNITY} UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source ${sources})
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      if(source MATCHES "\\.cpp$")
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
      endif()
    endforeach()
  endforeach()
endfunction()

# Moves the SOURCES of TARGET to TARGET_hot, which is compiled at -O2. g++ crashes on a header that was precompiled at
# another level, so they go without it.
function(optimize_sources target)
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources ${ARGN})
  set_target_properties(${target} PROPERTIES SOURCES "${sources}")
  add_library(${target}_hot OBJECT ${ARGN})
  target_compile_options(${target}_hot PRIVATE -O2 ${coverage_for_fuzzer})
  get_target_property(libraries ${target} LINK_LIBRARIES)
  get_target_property(folders ${target} INCLUDE_DIRECTORIES)
  target_link_libraries(${target}_hot PRIVATE ${libraries})
  target_include_directories(${target}_hot PRIVATE ${folders})
  compile_by_folder(${target}_hot)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_hot>)
endfunction()

set(common_headers <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <optional>
  <set> <span> <string> <variant> <vector> <fmt/core.h> <nlohmann/json.hpp>)
add_precompiled_header(common_header ${common_headers})
