// Whether the parts fit in the case.

#include <algorithm>

#include "planner/hardware/rules.h"

namespace planner {
namespace {

void check_form_factor(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  const auto& form_factor = result.require(hardware, Kind::motherboard, &Part::form_factor, "form_factor");
  const Part* enclosure = hardware.one(Kind::computer_case);
  if (enclosure == nullptr || enclosure->form_factors.empty())
    return result.missing(hardware, Kind::computer_case, "form_factors");
  if (!form_factor || lists_standard(enclosure->form_factors, *form_factor)) return;

  // Imported cases often leave out the large sizes that they take.
  if (enclosure->unverified && lists_standard({"E-ATX", "CEB", "EEB"}, *form_factor)) {
    return result.unknown(
        "the case's board sizes",
        result.format("the case's imported list of board sizes lacks {}, as many wrongly do", *form_factor),
        "Check the case's manual.");
  }
  result.fail("form_factor_mismatch", result.format("The case does not take a board of size {}.", *form_factor),
              "Use a case that lists that size.");
}

/// A dimension of a part, the case's limit for it, and the finding's code if it is exceeded.
struct Clearance {
  Kind kind;
  std::optional<double> Part::* size;
  const char* size_key;
  std::optional<double> Part::* limit;
  const char* limit_key;
  const char* code;
};

constexpr Clearance kCardLength{.kind = Kind::gpu,
                                .size = &Part::length_mm,
                                .size_key = "length_mm",
                                .limit = &Part::max_gpu_length_mm,
                                .limit_key = "max_gpu_length_mm",
                                .code = "gpu_too_long"};

constexpr Clearance kPsuLength{.kind = Kind::psu,
                               .size = &Part::length_mm,
                               .size_key = "length_mm",
                               .limit = &Part::max_psu_length_mm,
                               .limit_key = "max_psu_length_mm",
                               .code = "psu_too_long"};

constexpr Clearance kCoolerHeight{.kind = Kind::cooler,
                                  .size = &Part::height_mm,
                                  .size_key = "height_mm",
                                  .limit = &Part::max_cooler_height_mm,
                                  .limit_key = "max_cooler_height_mm",
                                  .code = "cooler_too_tall"};

void check_part_clearance(const Hardware& hardware, const Part& part, const Clearance& clearance, RuleResult& result) {
  // A liquid cooler's pump is low, and `check_radiators` covers its radiator.
  if (clearance.kind == Kind::cooler && part.radiator_mm) return;
  const auto& limit = result.require(hardware, Kind::computer_case, clearance.limit, clearance.limit_key);
  const auto& size = part.*clearance.size;
  if (!size) return result.missing(hardware, clearance.kind, clearance.size_key);
  if (!limit || *size <= *limit) return;
  result.fail(clearance.code,
              result.format("The {} measures {:.0f} mm, and the case has room for {:.0f} mm.", title_of(clearance.kind),
                            *size, *limit),
              "Use a smaller one, or a larger case.");
}

void check_clearance(const Hardware& hardware, const Clearance& clearance, RuleResult& result) {
  if (hardware.has_case(CaseStyle::open_frame)) return;
  // A build may have no GPU, but it needs the other parts.
  if (hardware[clearance.kind].empty() && clearance.kind != Kind::gpu)
    result.missing(hardware, clearance.kind, clearance.size_key);
  for (const Item& item : hardware[clearance.kind]) check_part_clearance(hardware, *item.part, clearance, result);
}

void check_card_length(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  check_clearance(hardware, kCardLength, result);
}

void check_psu_room(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  check_clearance(hardware, kPsuLength, result);
  const int psus = hardware.count(Kind::psu);
  if (psus < 2) return;
  const auto& bays = result.require(hardware, Kind::computer_case, &Part::psu_bays, "psu_bays");
  if (bays && psus > *bays) {
    return result.fail("psu_bays_insufficient",
                       result.format("There are {} PSUs, and the case has room for {}.", psus, *bays),
                       "Use a case with more PSU bays, or an open frame.");
  }
  result.note("psu_several", result.format("The {} PSUs must start together.", psus),
              "Link them with a sync cable, and feed all the plugs of one card from one PSU.");
}

void check_cpu_cooler(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  check_clearance(hardware, kCoolerHeight, result);
  const auto& socket = result.require(hardware, Kind::cpu, &Part::socket, "socket");
  const Part* cooler = hardware.one(Kind::cooler);
  if (cooler == nullptr || cooler->sockets.empty()) return result.missing(hardware, Kind::cooler, "sockets");
  if (!socket || lists_standard(cooler->sockets, *socket)) return;
  // Makers add mounts for newer sockets, which an imported list often lacks.
  if (cooler->unverified) {
    return result.unknown("the CPU cooler's mounts",
                          result.format("the CPU cooler's imported list of sockets lacks {}", *socket),
                          "Check on the maker's page that it has a mount for that socket.");
  }
  result.fail("socket_mismatch", result.format("The CPU cooler has no mount for socket {}.", *socket),
              "Use a cooler made for that socket.");
}

struct Radiators {
  int count = 0;
  double largest_mm = 0;
};

Radiators radiators_of(const Hardware& hardware) {
  Radiators radiators;
  for (const Kind kind : {Kind::gpu, Kind::cooler}) {
    for (const Item& item : hardware[kind]) {
      if (!item->radiator_mm) continue;
      radiators.count += item.count;
      radiators.largest_mm = std::max(radiators.largest_mm, *item->radiator_mm);
    }
  }
  return radiators;
}

void check_radiator_mounts(const Hardware& hardware, const Radiators& radiators, RuleResult& result) {
  const auto& max_mm = result.require(hardware, Kind::computer_case, &Part::radiator_mm, "radiator_mm");
  if (max_mm && radiators.largest_mm > *max_mm) {
    result.fail(
        "radiator_room",
        result.format("A radiator measures {:.0f} mm, and the case takes {:.0f} mm.", radiators.largest_mm, *max_mm),
        "Use a smaller radiator, or a larger case.");
  }
  const auto& mounts = result.require(hardware, Kind::computer_case, &Part::radiators, "radiators");
  if (mounts && radiators.count > *mounts) {
    result.fail("radiator_room",
                result.format("There are {} radiators, and the case has room for {}.", radiators.count, *mounts),
                "Use a larger case, or an air cooler for the CPU.");
  }
}

void check_radiators(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  if (hardware.has_case(CaseStyle::open_frame)) return;
  for (const Item& card : hardware[Kind::gpu]) {
    if (card->cooler == Cooler::water && !card->radiator_mm) result.missing(hardware, Kind::gpu, "radiator_mm");
  }
  const Radiators radiators = radiators_of(hardware);
  if (radiators.count > 0) check_radiator_mounts(hardware, radiators, result);
}

}  // namespace

std::vector<Rule> case_rules() {
  using enum Kind;
  return {{"card length", {gpu, computer_case}, check_card_length},
          {"board size", {motherboard, computer_case}, check_form_factor},
          {"CPU cooler", {cooler, cpu, computer_case}, check_cpu_cooler},
          {"radiator room", {gpu, cooler, computer_case}, check_radiators},
          {"PSU room", {psu, computer_case}, check_psu_room}};
}

}  // namespace planner
