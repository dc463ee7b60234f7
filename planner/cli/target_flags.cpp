#include "planner/cli/target_flags.h"

#include <fmt/core.h>

#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// The suffixes are decimal, as in papers on training: 2B is two billion.
double parse_job_tokens(const std::string& text) {
  constexpr double kMaxTokens = 1e15;
  std::string number = lower(trim(text));
  if (number.ends_with("tokens")) number = trim(number.substr(0, number.rfind("tokens")));
  const auto tokens = read_scaled(number, {{"", 1},
                                           {"k", 1e3},
                                           {"m", 1e6},
                                           {"million", 1e6},
                                           {"b", 1e9},
                                           {"bn", 1e9},
                                           {"g", 1e9},
                                           {"billion", 1e9},
                                           {"t", 1e12},
                                           {"trillion", 1e12}});
  if (tokens >= 1.0 && tokens <= kMaxTokens) return *tokens;
  throw InputError(fmt::format("--tokens: cannot use {}. Give a number of tokens from 1 to 1,000T, such as 500M or 2B.",
                               in_quotes(text)));
}

/// A bare number is seconds, but nobody means that by a small one.
double parse_deadline(const std::string& text) {
  const double seconds = parse_seconds(text, "--deadline");
  if (seconds >= 100 || !read_number(text)) return seconds;
  throw InputError(fmt::format("--deadline: {0:g} could be hours or days. Write {0:g}h or {0:g}d.", seconds));
}

double parse_user_speed(const std::string& text) {
  constexpr double kMaxSpeed = 1e9;
  const auto speed = read_scaled(text, {{"", 1}, {"k", 1e3}, {"t/s", 1}, {"tok/s", 1}, {"tokens/s", 1}, {"tps", 1}});
  if (speed > 0.0 && speed <= kMaxSpeed) return *speed;
  throw InputError(fmt::format("--tokens-per-second: cannot use {}. Give each user's speed, above zero, such as 30.",
                               in_quotes(text)));
}

}  // namespace

std::vector<Flag> target_flags() {
  return in_group("Target", {{"--tokens-per-second", "SPEED", "Lowest speed of generation that each user may see"},
                             {"--ttft", "DURATION", "Longest mean time to first token, such as 500ms or 2s"},
                             {"--tokens", "COUNT", "Size of a training job, such as 2B; gives its time and cost"},
                             {"--deadline", "DURATION", "Time within which that job must finish, such as 36h or 7d"}});
}

Targets read_targets(const Arguments& arguments) {
  Targets targets;
  if (const auto text = arguments.get("--tokens-per-second")) targets.user_speed = parse_user_speed(*text);
  if (const auto text = arguments.get("--ttft")) targets.first_token_s = parse_seconds(*text, "--ttft");
  if (const auto text = arguments.get("--tokens")) targets.job_tokens = parse_job_tokens(*text);
  if (const auto text = arguments.get("--deadline")) targets.deadline_s = parse_deadline(*text);
  if (targets.deadline_s && !targets.job_tokens)
    throw InputError("--deadline needs the size of the job. Give --tokens, such as --tokens 2B.");
  return targets;
}

}  // namespace planner
