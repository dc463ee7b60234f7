#include "kernels/cuda/cufile.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>

#include "kernels/common/dynamic_library.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/cufile_api.h"
#include "kernels/cuda/libraries.h"

namespace kernels::cuda {
namespace {

constexpr const char* kSettingsVariable = "CUFILE_ENV_PATH_JSON";

void require(cufile::Error result, const std::string& call) {
  if (result.error != 0) throw Unavailable(call + " failed with cuFile error " + std::to_string(result.error));
}

/// The site's own settings. Empty if it has none.
nlohmann::json site_settings() {
  const char* path = std::getenv(kSettingsVariable);
  if (path == nullptr) path = "/etc/cufile.json";
  std::ifstream file(path);
  auto settings = nlohmann::json::parse(file, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (!settings.is_object()) settings = nlohmann::json::object();
  if (!settings["properties"].is_object()) settings["properties"] = nlohmann::json::object();
  return settings;
}

/// While this exists, cuFile starts with the site's settings, but with compatibility mode (the fallback) off.
class StrictSettings {
 public:
  StrictSettings() : fd_(memfd_create("cufile.json", MFD_CLOEXEC)) {
    nlohmann::json settings = site_settings();
    settings["properties"]["allow_compat_mode"] = false;
    const std::string text = settings.dump();
    if (const char* before = std::getenv(kSettingsVariable)) before_ = before;
    if (write(fd_, text.data(), text.size()) > 0)
      setenv(kSettingsVariable, ("/proc/self/fd/" + std::to_string(fd_)).c_str(), 1);
  }
  StrictSettings(const StrictSettings&) = delete;
  StrictSettings& operator=(const StrictSettings&) = delete;
  ~StrictSettings() {
    if (before_) {
      setenv(kSettingsVariable, before_->c_str(), 1);
    } else {
      unsetenv(kSettingsVariable);
    }
    close(fd_);
  }

 private:
  int fd_;
  std::optional<std::string> before_;
};

/// The kernel's own peer-to-peer path needs no module, and is off unless the site's settings turn it on.
bool settings_allow_kernel_p2p() {
  return site_settings()["properties"]["use_pci_p2pdma"] == true || std::getenv("CUFILE_USE_PCIP2PDMA") != nullptr;
}

std::string cufile_wheel() {
  if (CUDART_VERSION < 13000) return wheel_of("cufile");
  return "nvidia-cufile";
}

}  // namespace

struct CuFileReader::Session {
  DynamicLibrary library = load_nvidia_library({"libcufile.so.0"}, cufile_wheel());
  cufile::Read* read = library.get<cufile::Read>("cuFileRead");
  cufile::DriverProperties properties{};
  std::shared_ptr<void> driver;
  std::shared_ptr<void> handle;
  std::shared_ptr<void> buffer;

  Session(int fd, const DeviceBuffer& target) {
    auto* close_driver = library.find<cufile::DriverClose>("cuFileDriverClose_v2");
    if (close_driver == nullptr) close_driver = library.get<cufile::DriverClose>("cuFileDriverClose");
    require(library.get<cufile::DriverOpen>("cuFileDriverOpen")(), "cuFileDriverOpen");
    driver.reset(this, [close_driver](void* /*unused*/) { close_driver(); });
    require(library.get<cufile::DriverGetProperties>("cuFileDriverGetProperties")(&properties),
            "cuFileDriverGetProperties");
    cufile::Description description{};
    description.type = cufile::kOpaqueFd;
    description.fd = fd;
    void* registered = nullptr;
    require(library.get<cufile::HandleRegister>("cuFileHandleRegister")(&registered, &description),
            "cuFileHandleRegister");
    handle.reset(registered, library.get<cufile::HandleDeregister>("cuFileHandleDeregister"));
    // A buffer that cannot be registered still works: cuFile then reads through its own bounce buffer.
    if (library.get<cufile::BufferRegister>("cuFileBufRegister")(target.data(), target.size(), 0).error == 0) {
      buffer.reset(target.data(), library.get<cufile::BufferDeregister>("cuFileBufDeregister"));
    }
    if (read(handle.get(), target.data(), std::min<size_t>(target.size(), 4096), 0, 0) <= 0)
      throw Unavailable("cuFile cannot read from this file system");
  }
};

CuFileReader::CuFileReader(int fd, const DeviceBuffer& target, bool nvidia_fs_loaded) : target_(target) {
  // Otherwise cuFile leaves a log in the working directory.
  setenv("CUFILE_LOGFILE_PATH", "/dev/null", /*replace=*/0);
  if (nvidia_fs_loaded && std::getenv("CUFILE_FORCE_COMPAT_MODE") == nullptr) {
    try {
      const StrictSettings strict;
      session_ = std::make_unique<Session>(fd, target_);
    } catch (const Unavailable&) {
      used_gpudirect_ = false;
    }
  }
  if (!session_) session_ = std::make_unique<Session>(fd, target_);
  const bool may_fall_back = (session_->properties.control_flags >> cufile::kAllowCompatibilityBit & 1U) != 0;
  if (nvidia_fs_loaded && !may_fall_back) {
    used_gpudirect_ = true;
  } else if (!settings_allow_kernel_p2p()) {
    used_gpudirect_ = false;
  }
}

CuFileReader::~CuFileReader() = default;

void CuFileReader::read(size_t offset, size_t bytes) const {
  const auto at = static_cast<off_t>(offset);
  const ssize_t count = session_->read(session_->handle.get(), target_.data(), bytes, at, at);
  if (count != static_cast<ssize_t>(bytes)) throw std::runtime_error("cuFileRead returned " + std::to_string(count));
}

}  // namespace kernels::cuda
