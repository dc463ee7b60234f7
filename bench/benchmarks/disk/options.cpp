#include "bench/benchmarks/disk/options.h"

#include "reports/support/units.h"

namespace bench {

reports::Flag io_engine_flag() {
  return reports::with_choices({"--io-engine", "NAME", "How the disk is read: auto, io_uring or pread"},
                               names_of(IoEngine{}));
}

IoEngine io_engine_of(const Settings& settings) {
  const std::string name = settings.arguments.get("--io-engine").value_or("auto");
  return static_cast<IoEngine>(reports::parse_choice(name, "--io-engine", names_of(IoEngine{})));
}

}  // namespace bench
