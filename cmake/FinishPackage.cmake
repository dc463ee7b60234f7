# CPack runs this on the staged tree.
cmake_policy(VERSION 3.22)
set(root ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(workers ${root}/${CPACK_GPUBENCH_WORKERS})
set(docs ${root}/share/doc/gpubench)
# It points into the machine that made the package.
file(REMOVE ${workers}/toolkit)
if(CPACK_GPUBENCH_IS_PORTABLE)
  return()
endif()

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

include(${CMAKE_CURRENT_LIST_DIR}/CarryLibraries.cmake)
find_program(patchelf patchelf)
if(NOT patchelf OR NOT CPACK_GPUBENCH_OPENBLAS)
  message(FATAL_ERROR "The tarball takes patchelf and OpenBLAS. Run scripts/install-packages build.")
endif()

# Copies a library's licence, and notes its package's version, where Debian's tools know them.
function(credit library)
  get_filename_component(name ${library} NAME)
  file(REAL_PATH ${library} real)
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

carry_libraries(libraries ${root} ${workers} ${CPACK_GPUBENCH_OPENBLAS} ${patchelf} strip)
foreach(library ${libraries})
  credit(${library})
endforeach()
# Debian's copyright files refer to these.
if(EXISTS /usr/share/common-licenses)
  file(COPY /usr/share/common-licenses DESTINATION ${docs}/libraries)
endif()
