#include "planner/views/rank_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "planner/catalog/constants.h"
#include "planner/views/labels.h"
#include "planner/views/plan_summary.h"
#include "planner/views/screen.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// With the summary, the chart and the legend, this fills one screen.
constexpr size_t kScreenRows = 12;
/// An axis whose values span more than this factor is logarithmic.
constexpr double kWideSpan = 12;

const Currency& shown_currency(const Ranking& ranking) {
  return ranking.local_prices ? *ranking.local_prices->currency : *ranking.conditions.currency;
}

double shown_price(const Offer& offer, const Ranking& ranking) {
  if (!ranking.local_prices) return offer.price;
  return ranking.local_prices->total(offer.build.parts, *ranking.conditions.currency);
}

std::string offer_price_text(const Offer& offer, const Ranking& ranking) {
  return (offer.is_price_estimated() ? "~" : "") + format_money(shown_price(offer, ranking), shown_currency(ranking));
}

std::string lead_text(const Offer& offer, const Ranking& ranking) {
  std::string text = fmt::format("{}: {}, {}", offer.name, offer_price_text(offer, ranking),
                                 rate_text(offer.workload, offer.throughput()));
  if (offer.is_below_reading_speed()) text += ", slow to read";
  if (ranking.has_old_price(offer)) text += fmt::format(", price {} days old", *ranking.price_age_days(offer));
  return text;
}

Facts lead_facts(const Ranking& ranking) {
  return {{{"Best value", lead_text(ranking.best_by(RankOrder::value), ranking)},
           {"Cheapest", lead_text(ranking.best_by(RankOrder::price), ranking)},
           {"Fastest", lead_text(ranking.best_by(RankOrder::speed), ranking)}}};
}

Plot price_against_speed(const Ranking& ranking) {
  const Offer& best = ranking.best_by(RankOrder::value);
  std::vector<Series> series{{"PC"}, {"PC with offloading"}, {"ready-made"}, {"best value"}};
  for (const Offer& offer : ranking.offers) {
    Series& group = &offer == &best ? series.back() : series.at(static_cast<size_t>(offer.kind));
    group.points.push_back({shown_price(offer, ranking), in_rate_unit(offer.workload, offer.throughput())});
    group.notes.push_back({lead_text(offer, ranking), offer.recipe.command_line()});
    group.dots = true;
  }
  for (size_t i = 0; i < series.size(); ++i) series[i].look = i;
  std::erase_if(series, [](const Series& group) { return group.points.empty(); });
  const auto is_wide = [&ranking](auto value) {
    const auto [low, high] = std::ranges::minmax_element(ranking.offers, {}, value);
    return std::invoke(value, *high) > kWideSpan * std::invoke(value, *low);
  };
  return {.title = "Speed against price",
          .x = {.title = shown_currency(ranking).code, .logarithmic = is_wide(&Offer::price)},
          .y = {.title = rate_unit(best.workload)},
          .series = series};
}

/// The three leads and the best of each kind, and then the first of the rest.
std::set<const Offer*> offers_on_screen(const Ranking& ranking, size_t rows) {
  std::set<const Offer*> shown;
  for (const RankOrder order : {RankOrder::value, RankOrder::price, RankOrder::speed})
    shown.insert(&ranking.best_by(order));
  std::set<OfferKind> kinds;
  for (const Offer& offer : ranking.offers) {
    if (kinds.insert(offer.kind).second) shown.insert(&offer);
  }
  for (const Offer& offer : ranking.offers) {
    if (shown.size() < rows) shown.insert(&offer);
  }
  return shown;
}

bool has_warning(const Offer& offer) {
  return offer.card().power_cap_w || !offer.warnings.empty() || !offer.unverified.empty();
}

std::string notes_cell(const Offer& offer, const Workload& asked) {
  const std::vector<std::pair<bool, std::string>> all{
      {offer.workload.precision != asked.precision, name_of(offer.workload.precision)},
      {!offer.estimate.machine_model.runs_cuda(), "no CUDA"},
      {offer.has_used_parts(), "used"}};
  std::vector<std::string> notes;
  for (const auto& [applies, note] : all) {
    if (applies) notes.push_back(note);
  }
  return join(notes);
}

std::string age_cell(const Offer& offer, const Ranking& ranking) {
  const auto days = ranking.price_age_days(offer);
  if (!days) return "yours";
  return fmt::format("{}{} d", ranking.has_old_price(offer) ? "!" : "", std::max(*days, 0));
}

/// With several users, what each of them sees matters more than the prefill.
std::optional<std::pair<const char*, double>> second_speed(const Offer& offer) {
  const auto each = offer.user_speed();
  if (!each) return std::nullopt;
  if (offer.workload.users > 1) return std::pair("Each", *each);
  return std::pair("Prefill", offer.estimate.latency->prefill_throughput);
}

std::vector<std::string> offer_row(const Offer& offer, const Ranking& ranking) {
  const char* doubt = offer.estimate.validated ? "" : "?";
  std::vector<std::string> row{
      fmt::format("{}{}", ranking.is_unbeaten(offer) ? ">" : "", &offer - ranking.offers.data() + 1),
      offer.name + (has_warning(offer) ? " ^" : ""), offer_price_text(offer, ranking), age_cell(offer, ranking),
      doubt + rate_number(in_rate_unit(offer.workload, offer.throughput()))};
  if (const auto speed = second_speed(offer)) row.push_back(rate_number(speed->second));
  row.push_back(notes_cell(offer, ranking.conditions.workload));
  return row;
}

Table offers_table(const Ranking& ranking, const std::set<const Offer*>& shown) {
  Table table{
      {{"#", true}, {"Machine"}, {"Price", true}, {"Age", true}, {rate_unit(ranking.conditions.workload), true}}};
  if (const auto speed = second_speed(ranking.offers.front())) table.columns.push_back({speed->first, true});
  table.columns.push_back({"Notes"});
  for (const Offer* offer : shown) {
    table.rows.push_back(offer_row(*offer, ranking));
    table.commands.push_back(offer->recipe.command_line());
  }
  return table;
}

/// Explains only the marks that the table has.
std::string legend(const Ranking& ranking, const std::set<const Offer*>& shown) {
  std::string text = "Prices are for whole machines. > no other is both cheaper and faster";
  const auto explain = [&](auto applies, const std::string& meaning) {
    if (std::ranges::any_of(shown, [&](const Offer* offer) { return applies(*offer); })) text += "; " + meaning;
  };
  explain([](const Offer& offer) { return offer.is_price_estimated(); }, "~ estimated price");
  explain([&](const Offer& offer) { return ranking.has_old_price(offer); }, "! old price");
  explain([](const Offer& offer) { return !offer.estimate.validated; }, "? no published run checks this speed");
  explain([](const Offer& offer) { return !offer.estimate.machine_model.runs_cuda(); },
          "no CUDA: runs llama.cpp, but not most training code");
  explain(has_warning, "^ its plan has a power cap, a warning or an unverified fit");
  explain([&](const Offer& offer) { return ranking.order == RankOrder::value && offer.is_below_reading_speed(); },
          fmt::format("those under {:g} tokens/s a user come last", constants().reading_speed));
  if (ranking.local_prices)
    text += ". Of the prices, " + describe_local_prices(*ranking.local_prices, ranking.conditions);
  return text + ".";
}

void add_commands(const Ranking& ranking, Document& document) {
  Diagram commands;
  for (const Offer& offer : ranking.offers)
    commands.lines.push_back(fmt::format("{:3}  {}", commands.lines.size() + 1, offer.recipe.command_line()));
  document.add(Heading{"To see a machine in full"});
  document.add(std::move(commands));
}

/// The table gives each price's age, so one screen needs no note on those that win nothing.
std::vector<Finding> findings_to_show(const Ranking& ranking, bool shows_all) {
  std::vector<Finding> findings = ranking.findings;
  std::erase_if(findings, [shows_all](const Finding& finding) {
    return !shows_all && finding.code == "price_stale" && finding.severity == Severity::note;
  });
  return findings;
}

void add_offers(const Ranking& ranking, bool shows_all, Document& document) {
  // Each finding takes the room of some rows.
  size_t rows = kScreenRows - std::min<size_t>(3 * findings_to_show(ranking, shows_all).size(), 4);
  if (ranking.local_prices) rows -= 2;
  const std::set<const Offer*> shown = offers_on_screen(ranking, shows_all ? ranking.offers.size() : rows);
  document.add(lead_facts(ranking));
  if (ranking.offers.size() > 1) document.add(price_against_speed(ranking));
  document.add(offers_table(ranking, shown));
  if (shows_all) return document.add(Paragraph{legend(ranking, shown)});
  document.add(Paragraph{legend(ranking, shown) + " --all gives every row, its command and the assumptions."});
  document.add(Diagram{wrapped_command("Row 1: " + ranking.offers.front().recipe.command_line())});
}

/// The web page shows both, and the same cards would seem to have two prices or two speeds.
std::string how_it_differs_from_a_plan(const Workload& workload) {
  std::string text = "A PC here has only as many cards as the work needs, and no hard disk (--bulk 0 in a plan).";
  if (workload.is_serving())
    text += " The list also has machines without CUDA, which a plan does not choose by itself.";
  if (workload.users > 1) text += fmt::format(" Speeds are for all {} users together.", workload.users);
  return text;
}

std::string ranking_title(const Ranking& ranking) {
  const std::string work = work_title(ranking.conditions.workload);
  if (ranking.offers.empty()) return "gpuplan: no machine for " + work;
  return fmt::format("gpuplan: {} for {}, by {}", counted(std::ssize(ranking.offers), "machine"), work,
                     name_of(ranking.order));
}

}  // namespace

Document rank_page(const Ranking& ranking) {
  Document document{ranking_title(ranking)};
  if (!ranking.offers.empty()) {
    document.add(Paragraph{how_it_differs_from_a_plan(ranking.conditions.workload)});
    add_offers(ranking, /*shows_all=*/true, document);
  }
  if (const auto findings = findings_to_show(ranking, /*shows_all=*/false); !findings.empty())
    document.add(FindingList{findings});
  return document;
}

Document rank_view(const Ranking& ranking, bool shows_all) {
  Document document{ranking_title(ranking)};
  if (!ranking.offers.empty()) add_offers(ranking, shows_all, document);
  if (const auto findings = findings_to_show(ranking, shows_all); !findings.empty())
    document.add(FindingList{findings});
  if (shows_all && !ranking.offers.empty()) add_commands(ranking, document);
  if (shows_all || ranking.offers.empty()) {
    document.add(Heading{"Assumptions"});
    document.add(List{ranking.assumptions});
  }
  document.records = rank_records(ranking);
  document.json = rank_json(ranking);
  return document;
}

}  // namespace planner
