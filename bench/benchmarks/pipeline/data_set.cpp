#include "bench/benchmarks/pipeline/data_set.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "bench/benchmarks/pipeline/jpeg.h"
#include "bench/benchmarks/pipeline/options.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPage = 4096;
constexpr size_t kMaxListed = 200'000;
constexpr uintmax_t kMaxFileBytes = 64 * reports::kMiB;
constexpr size_t kDistinctImages = 32;

bool has_jpeg_name(const fs::path& path) {
  // macOS leaves a hidden file beside each file that it copies.
  if (path.filename().string().starts_with('.')) return false;
  const std::string extension = reports::lower(path.extension().string());
  return extension == ".jpg" || extension == ".jpeg";
}

std::vector<fs::path> jpeg_files_in(const std::string& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (size_t listed = 0; entry != fs::recursive_directory_iterator() && listed < kMaxListed; ++listed) {
    if (has_jpeg_name(entry->path()) && !entry->is_directory(error)) files.push_back(entry->path());
    entry.increment(error);
    heartbeat();
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

DataSet::DataSet(const Job& job) : cached_(pipeline_options(job.settings).cached) {
  const auto own_images = pipeline_options(job.settings).images;
  const auto count = by_mode<size_t>(job.settings.mode, 256, 512, 2048);
  if (own_images) {
    take_folder(*own_images, 2 * count);
  } else {
    generate_jpegs(count);
  }
  preprocess_images(count);
  // Only pages that are written out can be dropped.
  fdatasync(kDataFd);
  const int cache_advice = cached_ ? POSIX_FADV_NORMAL : POSIX_FADV_DONTNEED;
  posix_fadvise(kDataFd, 0, 0, cache_advice);
  posix_fadvise(kDataFd, 0, 0, POSIX_FADV_RANDOM);
}

void DataSet::generate_jpegs(size_t count) {
  std::vector<std::vector<std::byte>> distinct;
  for (size_t i = 0; i < count; ++i) {
    if (i < kDistinctImages) distinct.push_back(generate_jpeg(i));
    jpegs_.push_back(append(distinct[i % kDistinctImages]));
    heartbeat();
  }
}

void DataSet::preprocess_images(size_t count) {
  std::vector<std::byte> file;
  std::vector<uint8_t> pixels(kImageValues);
  for (size_t i = 0; i < count; ++i) {
    if (i < kDistinctImages) {
      read(i, /*preprocessed=*/false, file);
      decode_crop(file, i, pixels);
    }
    preprocessed_.push_back(append(std::as_bytes(std::span(pixels))));
    heartbeat();
  }
}

ReadAccounting DataSet::accounting() const {
  const std::string& path = jpegs_.front().path;
  if (path.empty()) return accounting_of(kDataFd);
  return accounting_of(reports::Descriptor(open(path.c_str(), O_PATH | O_CLOEXEC)).get());
}

void DataSet::take_folder(const std::string& folder, size_t max_files) {
  const std::vector<fs::path> files = jpeg_files_in(folder);
  const size_t taken = std::min(files.size(), max_files);
  std::vector<std::byte> bytes;
  for (size_t i = 0; i < taken; ++i) {
    const fs::path& path = files[i * files.size() / taken];
    std::error_code error;
    const uintmax_t size = fs::file_size(path, error);
    Entry entry{.path = path};
    // A larger file is read as empty, and so counts as broken.
    if (size <= kMaxFileBytes) entry.bytes = size;
    read(entry, bytes);
    if (is_whole_jpeg(bytes)) {
      jpegs_.push_back(entry);
    } else {
      ++broken_;
    }
    heartbeat();
  }
  if (broken_ > 0) {
    send({.finding = reports::Finding{"images_broken", reports::Severity::note, std::nullopt,
                                      fmt::format("{} of the {} image files that were tried are cut short, unreadable, "
                                                  "CMYK, too large or no JPEG, and were skipped.",
                                                  broken_, taken),
                                      ""}});
  }
  if (jpegs_.empty()) throw kernels::Unavailable("--images holds no .jpg or .jpeg file that can be decoded");
}

DataSet::Entry DataSet::append(std::span<const std::byte> bytes) {
  Entry entry{"", scratch_end_, bytes.size()};
  if (pwrite(kDataFd, bytes.data(), bytes.size(), static_cast<off_t>(scratch_end_)) != std::ssize(bytes)) {
    send({.finding = full_disk_finding("it has no room for the images"), .incomplete = true});
    throw kernels::Unavailable("the disk is full");
  }
  // The page cache groups pages into folios and drops only whole ones, so a gap keeps the images apart.
  scratch_end_ += (bytes.size() / kPage + 2) * kPage;
  return entry;
}

void DataSet::read(size_t index, bool preprocessed, std::vector<std::byte>& bytes) const {
  const std::vector<Entry>& entries = preprocessed ? preprocessed_ : jpegs_;
  // A large prime stands in for shuffling, and still visits every image.
  read(entries[index * 7919 % entries.size()], bytes);
}

void DataSet::read(const Entry& entry, std::vector<std::byte>& bytes) const {
  const reports::Descriptor own(entry.path.empty() ? -1 : open(entry.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const int file = entry.path.empty() ? kDataFd : own.get();
  const auto offset = static_cast<off_t>(entry.offset);
  bytes.resize(entry.bytes);
  if (pread(file, bytes.data(), bytes.size(), offset) != std::ssize(bytes)) bytes.clear();
  if (!cached_) posix_fadvise(file, offset, static_cast<off_t>((entry.bytes / kPage + 1) * kPage), POSIX_FADV_DONTNEED);
}

}  // namespace bench::pipeline
