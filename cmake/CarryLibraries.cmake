# Copies the shared libraries that the programs in ROOT need to WORKERS, and sets VARIABLE to their old paths.
# MPI must be the site's own, and the C and C++ libraries the system's.
function(carry_libraries variable root workers openblas patchelf strip)
  # Libraries are taken from OpenBLAS's folder first. file(GET_RUNTIME_DEPENDENCIES) would prefer the system's.
  cmake_path(GET openblas PARENT_PATH folder)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=LD_PRELOAD LD_LIBRARY_PATH=${folder}
    ldd ${root}/bin/gpubench ${root}/bin/gpuplan ${workers}/gpubench-train ${openblas}
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  if(listing MATCHES "[^\t]+ => not found")
    message(FATAL_ERROR "A library to carry is missing: ${CMAKE_MATCH_0}")
  endif()
  string(REGEX MATCHALL "=> /[^(]+" libraries "${listing}")
  list(TRANSFORM libraries REPLACE "^=> (.*) $" "\\1")
  list(FILTER libraries EXCLUDE REGEX "/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+))\\.so")
  list(APPEND libraries ${openblas})
  list(REMOVE_DUPLICATES libraries)
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} real)
    file(COPY_FILE ${real} ${workers}/${name})
    execute_process(COMMAND ${strip} --strip-unneeded ${workers}/${name} COMMAND_ERROR_IS_FATAL ANY)
    # A program's RUNPATH does not reach the libraries of its libraries.
    execute_process(COMMAND ${patchelf} --set-rpath $ORIGIN ${workers}/${name} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  set(${variable} ${libraries} PARENT_SCOPE)
endfunction()
