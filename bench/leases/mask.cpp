#include "bench/leases/mask.h"

#include <algorithm>

#include "reports/support/text.h"

namespace bench::leases {
namespace {

bool is_index(const std::string& word) {
  return !word.empty() && word.size() < 5 && word.find_first_not_of("0123456789") == std::string::npos;
}

/// Null unless the word names exactly one.
const CardState* named_by(const std::string& word, const std::vector<CardState>& cards) {
  std::vector<const CardState*> matches;
  for (const CardState& card : cards) {
    const bool by_old_name =
        card.is_slice() && word == reports::lower("MIG-" + card.parent_uuid + "/" + card.instances);
    if (by_old_name || (word.size() > 4 && reports::lower(card.uuid()).starts_with(word))) matches.push_back(&card);
  }
  return matches.size() == 1 ? matches.front() : nullptr;
}

}  // namespace

std::vector<const CardState*> in_bus_order(const std::vector<CardState>& cards) {
  std::vector<const CardState*> order;
  for (const CardState& card : cards) {
    if (card.gpu.uuid && !card.is_lost() && !card.is_slice()) order.push_back(&card);
  }
  std::ranges::stable_sort(order, {}, [](const CardState* card) { return card->gpu.pci_address; });
  return order;
}

std::set<std::string> cards_in_mask(const std::string& mask, bool by_bus, const std::vector<CardState>& cards,
                                    const std::function<std::vector<std::string>()>& ask_cuda) {
  std::vector<std::string> words = reports::split(reports::lower(mask), ',');
  for (std::string& word : words) word = reports::trim(word);
  const std::vector<const CardState*> order = in_bus_order(cards);
  const bool order_is_known = std::ranges::all_of(order, [&](const CardState* card) {
    return order.size() == 1 || (card->gpu.mig != true && (by_bus || card->gpu.name == order.front()->gpu.name));
  });
  if (!order_is_known && std::ranges::any_of(words, is_index)) {
    words.clear();
    // CUDA spells a slice's UUID as it does a card's.
    for (const std::string& uuid : ask_cuda()) {
      const std::string word = reports::lower(uuid);
      words.push_back(named_by(word, cards) != nullptr ? word : "mig" + word.substr(3));
    }
  }
  std::set<std::string> visible;
  for (const std::string& word : words) {
    const CardState* named = !is_index(word)                   ? named_by(word, cards)
                             : std::stoul(word) < order.size() ? order[std::stoul(word)]
                                                               : nullptr;
    // As in CUDA, an entry that is not valid hides all that follow it.
    if (named == nullptr) break;
    for (const CardState& card : cards) {
      if (&card == named || card.parent_uuid == named->uuid()) visible.insert(card.uuid());
    }
  }
  return visible;
}

}  // namespace bench::leases
