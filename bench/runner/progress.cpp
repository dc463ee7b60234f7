#include "bench/runner/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "reports/document/output.h"
#include "reports/support/files.h"
#include "reports/support/text.h"

namespace bench {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

Progress::Progress() : on_terminal_(reports::supports_ansi_codes(STDERR_FILENO)) {}

Progress::~Progress() {
  if (on_terminal_) reports::write_all(STDERR_FILENO, kClearLine);
}

void Progress::expect(double seconds) {
  total_ = seconds;
  since_start_.lap();
}

/// Trusts the expected times at first, and this machine's own pace more as the run goes on.
double Progress::seconds_left(double done) const {
  const double prior = total_ / 4;
  return std::max(1.0, std::ceil((total_ - done) * (since_start_.seconds() + prior) / (done + prior)));
}

void Progress::begin_stage(const std::string& title, double expected_seconds) {
  before_stage_ += stage_;
  stage_ = expected_seconds;
  title_ = title;
  if (!on_terminal_) print_line(fmt::format("Measuring {} (about {:.0f} s left)", title_, seconds_left(before_stage_)));
}

void Progress::update(double stage_share) {
  if (!on_terminal_ || total_ <= 0 || (since_drawn_ && since_drawn_->seconds() < 0.1)) return;
  since_drawn_.emplace();
  constexpr size_t kCells = 24;
  const double done = std::min(before_stage_ + stage_ * stage_share, total_);
  const auto filled = static_cast<size_t>(done / total_ * kCells);
  const std::string line =
      fmt::format("[{}{}] {:3.0f}%  {:.0f} s left  {}", std::string(filled, '#'), std::string(kCells - filled, '-'),
                  100 * done / total_, seconds_left(done), title_);
  // A line that wraps cannot be redrawn.
  reports::write_all(STDERR_FILENO, kClearLine + line.substr(0, reports::style_for(STDERR_FILENO).width - 1));
}

void Progress::print_line(const std::string& text) const {
  std::string line = reports::printable(text) + '\n';
  if (on_terminal_) line.insert(0, kClearLine);
  reports::write_all(STDERR_FILENO, line);
}

}  // namespace bench
