# The installed tree. Its parts find each other by relative paths, so that it can be moved.
include(GNUInstallDirs)
set(workers_folder lib/gpubench)
file(RELATIVE_PATH bin_to_workers /bin /${workers_folder})
file(RELATIVE_PATH workers_to_bin /${workers_folder} /bin)
