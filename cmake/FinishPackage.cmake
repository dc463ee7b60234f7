# CPack runs this on the staged tree.
cmake_policy(VERSION 3.22)
set(root ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(workers ${root}/${CPACK_GPUBENCH_WORKERS})
set(docs ${root}/share/doc/gpubench)
# It points into the machine that made the package.
file(REMOVE ${workers}/toolkit)

# Their code is compiled in.
file(MAKE_DIRECTORY ${docs}/libraries)
foreach(package nlohmann-json3-dev libcli11-dev rapidjson-dev)
  file(COPY_FILE /usr/share/doc/${package}/copyright ${docs}/libraries/${package}.txt RESULT absent)
endforeach()

if(CPACK_GENERATOR STREQUAL DEB)
  file(GLOB pages ${root}/share/man/man1/*.1)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE ${docs}/LICENSE ${docs}/copyright)
  # Debian's zsh looks here.
  file(RENAME ${root}/share/zsh/site-functions ${root}/share/zsh/vendor-completions)
  return()
endif()

find_program(patchelf patchelf)
if(NOT patchelf OR NOT CPACK_GPUBENCH_OPENBLAS)
  message(FATAL_ERROR "The tarball takes patchelf and OpenBLAS. Run scripts/install-packages build.")
endif()

# Copies a library, and where Debian's tools know them, its package's version and licence.
function(carry library)
  get_filename_component(name ${library} NAME)
  file(REAL_PATH ${library} real)
  file(COPY_FILE ${real} ${workers}/${name})
  # A program's RUNPATH does not reach the libraries of its libraries.
  execute_process(COMMAND ${patchelf} --set-rpath $ORIGIN ${workers}/${name} COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "^/usr" "" unmerged ${real})
  execute_process(COMMAND dpkg-query --search ${real} ${unmerged} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(NOT owner MATCHES "^([^:]+):")
    message(WARNING "The licence of ${name} is unknown. Add it before you pass the tarball on.")
    return()
  endif()
  set(package ${CMAKE_MATCH_1})
  execute_process(COMMAND dpkg-query --show "--showformat=\${source:Package} \${source:Version} " ${package}
    OUTPUT_VARIABLE source)
  file(APPEND ${docs}/libraries/SOURCES "${name}: from the distribution's source package ${source}\n")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(COPY_FILE /usr/share/doc/${package}/copyright ${docs}/libraries/${package}.txt)
  else()
    message(WARNING "This system has dropped /usr/share/doc/${package}/copyright. Add it before you pass the tarball on.")
  endif()
endfunction()

# MPI must be the site's own, and the C and C++ libraries the system's.
file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${root}/bin/gpubench ${root}/bin/gpuplan ${workers}/gpubench-train
  MODULES ${CPACK_GPUBENCH_OPENBLAS}
  RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
foreach(library ${libraries} ${CPACK_GPUBENCH_OPENBLAS})
  carry(${library})
endforeach()
# Debian's copyright files refer to these.
if(EXISTS /usr/share/common-licenses)
  file(COPY /usr/share/common-licenses DESTINATION ${docs}/libraries)
endif()
