find_program(HELP2MAN help2man REQUIRED)
set(programs gpuplan)
if(TARGET gpubench)
  list(APPEND programs gpubench)
endif()
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_workers}")
install(TARGETS ${programs} DESTINATION bin)
foreach(worker gpubench-train gpubench-cuda gpubench-mpi)
  if(TARGET ${worker})
    set_target_properties(${worker} PROPERTIES INSTALL_RPATH "$ORIGIN")
    install(TARGETS ${worker} DESTINATION ${workers_folder})
  endif()
endforeach()

if(GPUBENCH_HAS_CUDA)
  file(REAL_PATH ${CUDA_cudart_LIBRARY} cudart)
  install(FILES ${cudart} DESTINATION ${workers_folder} RENAME libcudart.so.${CUDAToolkit_VERSION_MAJOR})
  # The workers find toolkits in the usual places by themselves.
  get_filename_component(toolkit_libraries ${cudart} DIRECTORY)
  if(NOT GPUBENCH_PORTABLE_TOOLS AND NOT toolkit_libraries MATCHES "^/usr/(local/cuda|lib/)")
    install(CODE "file(CREATE_LINK \"${toolkit_libraries}\"
      \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${workers_folder}/toolkit\" SYMBOLIC)")
  endif()
endif()

# Installs what `PROGRAM --generate KIND` prints, as PATH.
function(install_generated program kind path)
  set(file ${PROJECT_BINARY_DIR}/generated/${program}.${kind})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
  add_custom_command(OUTPUT ${file} COMMAND ${program} --generate ${kind} > ${file} DEPENDS ${program})
  add_custom_target(${program}_${kind} ALL DEPENDS ${file})
  get_filename_component(folder ${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  install(FILES ${file} DESTINATION ${folder} RENAME ${name})
endfunction()

# The copy in share/gpubench is what `PROGRAM --generate man` prints, since packages compress the other one.
function(install_man_page program)
  set(page ${PROJECT_BINARY_DIR}/share/gpubench/${program}.1)
  set(sections ${PROJECT_SOURCE_DIR}/cmake/${program}.h2m)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/gpubench)
  add_custom_command(OUTPUT ${page} DEPENDS ${program} ${sections} VERBATIM
    COMMAND ${HELP2MAN} --no-info "--help-option=--generate help" --include=${sections} --output=${page}
      $<TARGET_FILE:${program}>)
  add_custom_target(${program}_man ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${page} DESTINATION share/gpubench)
endfunction()

foreach(program ${programs})
  install_man_page(${program})
  install_generated(${program} bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions/${program})
  install_generated(${program} zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_${program})
  install_generated(${program} fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d/${program}.fish)
endforeach()

install(FILES README.md LICENSE CREDITS.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs data DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS)

if(GPUBENCH_PORTABLE_TOOLS AND TARGET gpubench)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/InstallPortable.cmake.in InstallPortable.cmake @ONLY)
  install(SCRIPT ${PROJECT_BINARY_DIR}/InstallPortable.cmake)
endif()
