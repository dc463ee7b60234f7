# Lets TARGET and its users include "FOLDER/...". Each folder is reached through a link of its own,
# so a target cannot include a folder that it does not depend on.
function(expose_folder target folder)
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# Sets VARIABLE to the files that match the patterns. A file that is added later is found by the next build.
function(find_sources variable)
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
