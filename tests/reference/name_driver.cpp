// Looks up one name for each line of stdin, "KIND<tab>NAME", and answers each with a line of JSON.

#include <iostream>

#include "planner/catalog/catalog.h"
#include "reports/support/json.h"
#include "reports/support/units.h"

int main() {
  using namespace planner;
  const Catalog catalog = built_in_catalog(us_dollar());
  for (std::string kind, name; std::getline(std::cin, kind, '\t') && std::getline(std::cin, name);) {
    const auto index = reports::parse_choice(kind, "kind", names_of(Kind{}));
    const PartLookup found = catalog.find(static_cast<Kind>(index), name, "stdin", NameUse::part_in_a_list);
    reports::Json answer{{"part", nullptr}, {"candidates", found.candidates}};
    if (found.part) answer["part"] = part_to_json(*found.part);
    std::cout << answer.dump() << '\n';
  }
}
