#include "bench/benchmarks/gemm/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;

constexpr size_t kMaxShapes = 64;

std::vector<std::string> all_dtypes() {
  return {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "mxfp8", "fp4", "int8"};
}

Shape parse_shape(const std::string& text) {
  std::vector<int64_t> sides;
  for (const std::string& side : split(text, 'x')) sides.push_back(parse_count(side, "--shape", 16, 65536));
  if (sides.size() == 1) sides.resize(3, sides.front());
  if (sides.size() != 3 || std::ranges::any_of(sides, [](int64_t side) { return side % 16 != 0; })) {
    throw InputError(fmt::format("--shape: cannot use {}. Give N or MxNxK in multiples of 16, such as 4096x1024x512.",
                                 in_quotes(text)));
  }
  return {sides[0], sides[1], sides[2]};
}

}  // namespace

std::vector<Flag> gemm_flags() {
  return {with_choices({"--dtype", "LIST", "GEMM precisions: " + join(all_dtypes()), true}, all_dtypes()),
          {"--shape", "LIST", "GEMM shapes, as N or MxNxK in multiples of 16", true}};
}

GemmOptions gemm_options(const Settings& settings) {
  GemmOptions options{settings.arguments.items("--dtype")};
  for (const std::string& dtype : options.dtypes) parse_choice(dtype, "--dtype", all_dtypes());
  for (const std::string& shape : settings.arguments.items("--shape")) options.shapes.push_back(parse_shape(shape));
  if (options.shapes.size() > kMaxShapes) throw InputError("--shape: past the limit of 64 shapes. Give fewer.");
  return options;
}

}  // namespace bench
