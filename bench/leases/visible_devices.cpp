#include "bench/leases/visible_devices.h"

#include <algorithm>

#include "reports/support/text.h"

namespace bench::leases {
namespace {

bool is_index(const std::string& word) {
  return !word.empty() && word.size() < 5 && word.find_first_not_of("0123456789") == std::string::npos;
}

/// The card or slice whose UUID starts with the word. Null unless there is exactly one.
const CardState* find_by_uuid(const std::string& word, const std::vector<CardState>& cards) {
  std::vector<const CardState*> matches;
  for (const CardState& card : cards) {
    const bool by_old_name =
        card.is_slice() && word == reports::lower("MIG-" + card.parent_uuid + "/" + card.instances);
    const bool by_prefix = word.size() > 4 && reports::lower(card.uuid()).starts_with(word);
    if (by_old_name || by_prefix) matches.push_back(&card);
  }
  return matches.size() == 1 ? matches.front() : nullptr;
}

/// The card that an entry of the mask names, or null.
const CardState* find_entry(const std::string& word, const std::vector<CardState>& cards,
                            const std::vector<const CardState*>& order) {
  if (!is_index(word)) return find_by_uuid(word, cards);
  const size_t index = std::stoul(word);
  return index < order.size() ? order[index] : nullptr;
}

/// Whether CUDA's indices are sure to follow the order on the bus.
bool is_cuda_order_known(const std::vector<const CardState*>& order, bool bus_order) {
  if (order.size() == 1) return true;
  return std::ranges::all_of(order, [&](const CardState* card) {
    return card->gpu.mig != true && (bus_order || card->gpu.name == order.front()->gpu.name);
  });
}

/// The entries of a mask that names these devices. CUDA gives a slice's UUID with the prefix of a card's.
std::vector<std::string> as_mask_entries(std::vector<std::string> uuids, const std::vector<CardState>& cards) {
  for (std::string& uuid : uuids) {
    uuid = reports::lower(uuid);
    if (find_by_uuid(uuid, cards) == nullptr) uuid = "mig" + uuid.substr(3);
  }
  return uuids;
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

std::set<std::string> cards_in_mask(const std::string& mask, bool bus_order, const std::vector<CardState>& cards,
                                    const AskCuda& ask_cuda) {
  std::vector<std::string> words = reports::split(reports::lower(mask), ',');
  for (std::string& word : words) word = reports::trim(word);
  const std::vector<const CardState*> order = in_bus_order(cards);
  if (!is_cuda_order_known(order, bus_order) && std::ranges::any_of(words, is_index))
    words = as_mask_entries(ask_cuda(), cards);
  std::set<std::string> visible;
  for (const std::string& word : words) {
    const CardState* named = find_entry(word, cards, order);
    // As in CUDA, an entry that is not valid hides all that follow it.
    if (named == nullptr) break;
    for (const CardState& card : cards) {
      if (&card == named || card.parent_uuid == named->uuid()) visible.insert(card.uuid());
    }
  }
  return visible;
}

}  // namespace bench::leases
