#pragma once

#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// The run, the system, the CPU, RAM, disk and each GPU, in a line each.
Facts machine_facts(const Report& report);

/// The PCIe tree from the CPU to each GPU. Only HTML shows it.
void add_topology(const Machine& machine, Document& document);

}  // namespace reports
