# The toolchain file of the wheel and the tarball. Its programs run on any x86-64 Linux with glibc 2.28 or later.
# Python_EXECUTABLE must have the packages that pyproject.toml requires for a build.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GPUBENCH_PORTABLE_TOOLS GPUBENCH_LIBRARY_SOURCES)

function(fetch_tools variable name)
  if(NOT EXISTS "${${variable}}/complete")
    execute_process(COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../scripts/toolchain ${name}
      OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} ${folder} CACHE PATH "From scripts/toolchain ${name}" FORCE)
  endif()
endfunction()
fetch_tools(GPUBENCH_LIBRARY_SOURCES sources)
fetch_tools(GPUBENCH_PORTABLE_TOOLS portable)

set(tools ${GPUBENCH_PORTABLE_TOOLS})
set(CMAKE_C_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CMAKE_PROGRAM_PATH ${tools}/bin)

# No library or header of this system may get in.
set(CMAKE_PREFIX_PATH ${tools})
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(CMAKE_LIBRARY_PATH ${tools}/x86_64-conda-linux-gnu/sysroot/usr/lib64)
set(MPI_HOME ${tools})

# MPI asks for it, and files that differ in it cannot share a precompiled header.
set(CMAKE_CXX_FLAGS_INIT -pthread)

# Old systems have an old libstdc++. oneDNN uses theirs, so this one's symbols stay hidden, and the linker must not
# look for oneDNN's among them.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-libstdc++ -Wl,--exclude-libs,ALL,--allow-shlib-undefined,--as-needed")

# Each of the five programs would otherwise carry much code that only another one uses.
string(APPEND CMAKE_CXX_FLAGS_INIT " -ffunction-sections -fdata-sections")
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -Wl,--gc-sections")
