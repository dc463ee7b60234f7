#pragma once

#include <vector>

#include "planner/search/plan.h"
#include "reports/document/document.h"

// What the web page's views of a plan and of an estimate share.
namespace planner {

/// The speed and the time to first token. Empty unless the workload fits, on one machine.
std::vector<reports::KeyFigure> speed_figures(const Workload& workload, const Estimate& estimate);
/// What fills each memory that holds the model, against its size.
reports::Bars memory_bars(const Workload& workload, const Estimate& estimate);

/// Adds what `fill` adds, under a heading. Nothing if that is nothing.
void add_section(const char* title, reports::Document& document, const auto& fill) {
  document.add(reports::Heading{title});
  const size_t before = document.blocks.size();
  fill();
  if (document.blocks.size() == before) document.blocks.pop_back();
}

void add_unless_empty(reports::Facts facts, reports::Document& document);
void add_unless_empty(std::vector<reports::Finding> findings, reports::Document& document);

}  // namespace planner
