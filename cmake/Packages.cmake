# `cpack` makes a tarball that carries its libraries, and a .deb that depends on the distribution's.
set(CPACK_GENERATOR TGZ DEB)
if(GPUBENCH_PORTABLE_TOOLS)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_GPUBENCH_IS_PORTABLE ON)
endif()
set(CPACK_PACKAGE_VENDOR "The gpubench authors")
# The .invalid domain receives no mail. A packager gives an address with -DCPACK_PACKAGE_CONTACT.
set(CPACK_PACKAGE_CONTACT "The gpubench authors <gpubench@example.invalid>" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "plan a deep-learning workstation, and measure the one that was built")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
if(GPUBENCH_HAS_CUDA)
  set(flavour cuda${CUDAToolkit_VERSION_MAJOR})
else()
  set(flavour nocuda)
endif()
set(CPACK_PACKAGE_FILE_NAME gpubench-${PROJECT_VERSION}-${flavour}-linux-${CMAKE_SYSTEM_PROCESSOR})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_VERSION ${PROJECT_VERSION}+${flavour})
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "gpuplan chooses parts, sizes the PSU, and predicts speed and the break-even
against the cloud. gpubench measures GPUs, CPU, memory and disk, and names
cards that are slow, throttle or compute wrongly.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# It is loaded on demand, so no binary names it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)

find_library(OPENBLAS_LIBRARY NAMES libopenblas.so.0)
set(CPACK_GPUBENCH_OPENBLAS ${OPENBLAS_LIBRARY})
set(CPACK_GPUBENCH_WORKERS ${workers_folder})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/FinishPackage.cmake)
include(CPack)
