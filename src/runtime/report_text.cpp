#include "report.hpp"

#include <carve/detail/text.hpp>

namespace carve::detail {
namespace {

std::string line_text(const source_place& place) { return join(place.file, ":", place.line); }

std::string triple(const index3& index) {
  return join("(", index[0], ",", index[1], ",", index[2], ")");
}

}  // namespace

std::string to_text(const report& found) {
  std::string text = join("carve: ", found.kind, ": ", found.message);
  for (const party& each : found.parties) {
    const bool is_first = &each == found.parties.data();
    text += join(is_first ? "\n  at   " : "\n  and  ", line_text(each.at));
    if (is_first && !found.kernel.empty()) text += join(" in ", found.kernel);
    for (const source_place& frame : each.library) text += join("\n  via  ", line_text(frame));
    for (const source_place& frame : each.callers) text += join("\n  from ", line_text(frame));
    if (is_first && found.copy) text += join("\n  copy ", line_text(*found.copy));
    text += join("\n  by   thread ", triple(each.thread));
    if (is_first || each.block)
      text += join(" of block ", triple(each.block.value_or(found.block)));
  }
  for (const std::string& warps : found.warps) text += join("\n  warp ", warps);
  for (const std::string& hint : found.hints) text += join("\n  hint ", hint);
  return text + "\n";
}

}  // namespace carve::detail
