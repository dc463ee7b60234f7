#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "reports/document/chart.h"
#include "reports/support/finding.h"
#include "reports/support/scalar.h"

// The content of a result, in no particular format. Every string is plain text: the renderers do layout and escaping.
namespace reports {

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
  bool bold = false;
};

/// Pairs of a name and a value.
struct Facts {
  std::vector<std::pair<std::string, std::string>> rows;
};

struct Column {
  std::string title;
  bool numeric = false;
  /// Markdown sets its cells in bold.
  bool strong = false;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
  /// For the web page: the command that shows each row in full. Empty if there are none.
  std::vector<std::string> commands;
};

struct List {
  std::vector<std::string> items;
};

/// Lines for a fixed-width font.
struct Diagram {
  std::vector<std::string> lines;
};

struct FindingList {
  std::vector<Finding> findings;
};

enum class Tone { good, doubtful, bad };
inline std::vector<std::string> names_of(Tone /*tag*/) { return {"good", "doubtful", "bad"}; }

/// The main result, shown at the top.
struct Banner {
  Tone tone = Tone::good;
  std::string word;
  std::string text;
};

/// A piece of a bar's value.
struct BarPart {
  std::string name;
  double value = 0;
  std::string text;
};

struct Bar {
  std::string label;
  double value = 0;
  /// The value that fills the bar's track.
  double full = 1;
  /// A reference value, drawn as a line across the bar.
  std::optional<double> mark;
  std::string text;
  Tone tone = Tone::good;
  /// Only the web page draws them.
  std::vector<BarPart> parts;
};

struct Bars {
  std::string caption;
  std::vector<Bar> bars;
};

using Block = std::variant<Heading, Paragraph, Facts, Table, List, Diagram, FindingList, Plot, Banner, Bars>;

/// Unrounded values, one record to a row. Empty text is an empty cell.
struct Records {
  std::vector<std::string> columns;
  std::vector<std::vector<Scalar>> rows;
};

/// One value of a Prometheus gauge.
struct Gauge {
  std::string name;
  std::string help;
  std::vector<std::pair<std::string, std::string>> labels;
  double value = 0;
};

/// A headline number, such as a price.
struct KeyFigure {
  std::string name;
  std::string value;
  std::string unit;
  std::string note;
};

struct Document {
  std::string title;
  /// For people: text, Markdown and HTML.
  std::vector<Block> blocks;
  /// For spreadsheets: CSV.
  Records records;
  /// For programs: the text of the JSON.
  std::string json;
  /// For monitoring: Prometheus.
  std::vector<Gauge> gauges;
  /// For the web page, which shows them above the blocks.
  std::vector<KeyFigure> key_figures;

  /// The indices of the blocks that only HTML shows.
  std::set<size_t> html_only;

  void add(Block block) { blocks.push_back(std::move(block)); }
  void add_html_only(Block block) {
    html_only.insert(blocks.size());
    add(std::move(block));
  }
  bool is_html_only(const Block& block) const {
    return html_only.contains(static_cast<size_t>(&block - blocks.data()));
  }
};

/// Shown first in every view that has results from the simulated GPU.
inline constexpr const char* kSimulatedNotice =
    "SIMULATED: the GPU figures come from the test simulator and measure nothing.";

template <class T>
Scalar cell_or_empty(const std::optional<T>& value) {
  return value ? Scalar(*value) : Scalar(std::string());
}

}  // namespace reports
