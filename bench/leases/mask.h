#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "bench/leases/survey.h"

// CUDA's own numbering of the cards, and CUDA_VISIBLE_DEVICES.
namespace bench::leases {

/// The whole cards that CUDA counts, in its order under CUDA_DEVICE_ORDER=PCI_BUS_ID.
std::vector<const CardState*> in_bus_order(const std::vector<CardState>& cards);

/// The UUIDs of the cards and slices that the mask leaves. CUDA numbers unlike cards by a rule that it does not
/// publish, so for indices among those `ask_cuda` must give the UUIDs that CUDA sees.
std::set<std::string> cards_in_mask(const std::string& mask, bool by_bus, const std::vector<CardState>& cards,
                                    const std::function<std::vector<std::string>()>& ask_cuda);

}  // namespace bench::leases
