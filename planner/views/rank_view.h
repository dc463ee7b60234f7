#pragma once

#include <string>

#include "planner/search/ranking.h"
#include "reports/document/document.h"

namespace planner {

/// Unless it `shows_all`, the text has as many rows as fit one screen.
reports::Document rank_view(const Ranking& ranking, bool shows_all);
/// For the web page: every machine, each with the command that shows it.
reports::Document rank_page(const Ranking& ranking);

std::string rank_json(const Ranking& ranking);
reports::Records rank_records(const Ranking& ranking);

}  // namespace planner
