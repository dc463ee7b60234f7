#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "bench/leases/card_state.h"

// CUDA's own numbering of the cards, and CUDA_VISIBLE_DEVICES.
namespace bench::leases {

/// The whole cards that CUDA counts, in its order under CUDA_DEVICE_ORDER=PCI_BUS_ID.
std::vector<const CardState*> in_bus_order(const std::vector<CardState>& cards);

/// Lists the UUIDs that CUDA sees under the current CUDA_VISIBLE_DEVICES.
using AskCuda = std::function<std::vector<std::string>()>;

/// The UUIDs of the cards and slices that the mask leaves visible. CUDA orders different models by a rule that it does
/// not publish, so `ask_cuda` resolves indices on such a machine, unless CUDA_DEVICE_ORDER asks for bus order.
std::set<std::string> cards_in_mask(const std::string& mask, bool bus_order, const std::vector<CardState>& cards,
                                    const AskCuda& ask_cuda);

}  // namespace bench::leases
