add_library(harness STATIC
  harness/cluster_plan.cpp
  harness/gemm_check.cpp
  harness/job.cpp
  harness/sampler.cpp
  harness/settling.cpp
  harness/soak_plan.cpp
  harness/sweep.cpp
  harness/worker.cpp
  run/child.cpp
  sharing/choice.cpp
  sharing/lease_folder.cpp
  sharing/mask.cpp
  sharing/people.cpp
  sharing/picker.cpp
  sharing/policy.cpp
  sharing/status.cpp
  sharing/status_view.cpp
  sharing/survey.cpp
  storage/data_file.cpp
  storage/read_proof.cpp
  storage/read_queue.cpp
  system/driver.cpp
  system/host_inventory.cpp
  system/layout.cpp
  system/limits.cpp
  system/nvml.cpp
  system/pci.cpp
  system/process.cpp
  system/readings.cpp
  system/sysfs.cpp
  system/topology.cpp)
expose_folder(harness bench)
set_source_files_properties(system/layout.cpp PROPERTIES COMPILE_DEFINITIONS
  "GPUBENCH_BIN_TO_WORKERS=\"${bin_to_workers}\";GPUBENCH_WORKERS_TO_BIN=\"${workers_to_bin}\"")
target_link_libraries(harness
  PUBLIC reports cpu_kernels Threads::Threads
  PRIVATE benchmark::benchmark PkgConfig::hwloc PkgConfig::liburing)

add_executable(gpubench
  cli/cluster_command.cpp
  cli/main.cpp
  cli/measure_command.cpp
  cli/measuring.cpp
  cli/pick_command.cpp
  cli/report_commands.cpp
  cli/status_command.cpp
  host/disk.cpp
  host/gemm.cpp
  host/memory.cpp
  host/probe.cpp
  run/benchmarks.cpp
  run/between_cards.cpp
  run/cluster_run.cpp
  run/data_source.cpp
  run/gpu_discovery.cpp
  run/journal.cpp
  run/keeper.cpp
  run/progress.cpp
  run/run.cpp
  run/run_leases.cpp
  run/schedule.cpp
  run/supervisor.cpp)
target_link_libraries(gpubench PRIVATE harness command_line)
use_precompiled_header(common_header harness gpubench)

add_library(training STATIC
  pipeline/data_set.cpp
  pipeline/jpeg.cpp
  pipeline/loader.cpp
  pipeline/pipeline.cpp
  train/checks.cpp
  train/host_engine.cpp
  train/resnet.cpp
  train/trainer.cpp
  train/training.cpp)
set_source_files_properties(pipeline/jpeg.cpp PROPERTIES COMPILE_OPTIONS -O3)
target_link_libraries(training PUBLIC harness cpu_layers PRIVATE JPEG::JPEG)

add_executable(gpubench-train train/main.cpp train/onednn_engine.cpp)
target_include_directories(gpubench-train SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
target_link_libraries(gpubench-train PRIVATE training OpenMP::OpenMP_CXX ${DNNL_LIBRARY})
add_dependencies(gpubench gpubench-train)

if(GPUBENCH_HAS_CUDA)
  add_library(gpu_harness STATIC gpu/card.cpp gpu/product.cpp gpu/startup.cpp gpu/telemetry.cpp)
  target_link_libraries(gpu_harness PUBLIC harness cuda_kernels)
  add_executable(gpubench-cuda
    gpu/allreduce.cpp
    gpu/checked_load.cpp
    gpu/cudnn_engine.cpp
    gpu/gemm.cpp
    gpu/launch.cpp
    gpu/load.cpp
    gpu/main.cpp
    gpu/memory.cpp
    gpu/memtest.cpp
    gpu/p2p.cpp
    gpu/pcie.cpp
    gpu/soak.cpp
    gpu/sustain.cpp
    gpu/train.cpp)
  target_link_libraries(gpubench-cuda PRIVATE gpu_harness training)
  use_precompiled_header(common_header gpu_harness gpubench-cuda)
  add_dependencies(gpubench gpubench-cuda)
endif()

if(GPUBENCH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX QUIET)
endif()
if(NOT GPUBENCH_MPI OR NOT MPI_CXX_FOUND)
  message(NOTICE "Building without MPI (it takes libopenmpi-dev): `gpubench cluster` will not run")
  return()
endif()
add_executable(gpubench-mpi
  cluster/balance.cpp
  cluster/exchanges.cpp
  cluster/host_backend.cpp
  cluster/main.cpp
  cluster/step.cpp
  cluster/suite.cpp
  cluster/watchdog.cpp
  cluster/world.cpp)
target_link_libraries(gpubench-mpi PRIVATE harness MPI::MPI_CXX)
use_precompiled_header(common_header gpubench-mpi)
add_dependencies(gpubench gpubench-mpi)
# Always compiled, so that the linter sees it.
add_library(no_gpu_placement OBJECT cluster/no_gpu_placement.cpp)
target_link_libraries(no_gpu_placement PRIVATE harness MPI::MPI_CXX)
if(GPUBENCH_HAS_CUDA)
  target_sources(gpubench-mpi PRIVATE cluster/gpu_backend.cpp cluster/gpu_placement.cpp)
  target_link_libraries(gpubench-mpi PRIVATE gpu_harness)
else()
  target_link_libraries(gpubench-mpi PRIVATE no_gpu_placement)
endif()
