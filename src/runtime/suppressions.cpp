#include "suppressions.hpp"

#include "settings.hpp"

#include <carve/detail/text.hpp>

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace carve::detail {
namespace {

// `pattern` is the end of a path, from the start of a name.
bool is_in_file(const source_place& place, const std::string& pattern) {
  const bool is_whole = pattern.front() == '/' || pattern.front() == '*';
  return has_match(join("/", place.file, "\n"), join(is_whole ? "" : "/", pattern, "\n"));
}

bool passes_through(const party& one, const std::string& file, int line = 0) {
  const auto is_there = [&](const source_place& place) {
    return is_in_file(place, file) && (line == 0 || line == place.line);
  };
  return is_there(one.at) || std::any_of(one.library.begin(), one.library.end(), is_there) ||
         std::any_of(one.callers.begin(), one.callers.end(), is_there);
}

std::string set_place(suppression& rule, std::string place) {
  if (const std::size_t colon = place.rfind(':'); colon != std::string::npos) {
    const char* end = place.data() + place.size();
    if (std::from_chars(place.data() + colon + 1, end, rule.line).ptr != end || rule.line < 1)
      return join("'", place, "' is not FILE or FILE:LINE");
    place.resize(colon);
  }
  rule.file = std::filesystem::path(place).lexically_normal();
  return rule.file.empty() ? "at= names no file" : "";
}

// Returns what is wrong with it.
std::string apply(suppression& rule, const setting& part) {
  if (part.name != "kind" && part.name != "kernel" && part.name != "at")
    return join("there is no '", part.name, "='; a rule has kind=, kernel= and at=");
  if (part.values.size() != 1 || part.values[0].empty())
    return join(part.name, "= takes one value; quote it if it has blanks or commas");
  std::string& field = part.name == "kind" ? rule.kind
                       : part.name == "at" ? rule.file
                                           : rule.kernel;
  if (!field.empty()) return join(part.name, "= is given twice; give each rule a line");
  if (part.name == "at") return set_place(rule, part.values[0]);
  field = part.name == "kind" ? lower_case(part.values[0]) : part.values[0];
  if (part.name == "kind" && std::count(checker_kinds.begin(), checker_kinds.end(), field) == 0)
    return join("'", field, "' is no kind that can be suppressed; they are ",
                listed(checker_kinds));
  return "";
}

}  // namespace

bool suppression::matches(const report& found) const {
  return (kind.empty() || kind == found.kind) && has_match(found.kernel, kernel) &&
         (file.empty() ||
          std::any_of(found.parties.begin(), found.parties.end(),
                      [&](const party& one) { return passes_through(one, file, line); }));
}

std::vector<suppression> read_suppressions(std::istream& text, std::string& error) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::vector<suppression> rules;
  int number = 0;
  for (std::string line; error.empty() && std::getline(text, line);) {
    ++number;
    if (line.rfind(byte_order_mark, 0) == 0) line.erase(0, byte_order_mark.size());
    const std::vector<setting> parts = split_settings(line, error);
    if (line.find('\0') != std::string::npos) {
      error = "it is not UTF-8 text";
    } else if (line.find('\r') < line.find_last_not_of('\r') + 1) {
      error = "lines must end in LF or CRLF";
    } else if (error.empty() && !parts[0].values.empty()) {
      error = join("'", parts[0].values[0], "' needs kind=, kernel= or at= before it");
    }
    if (parts.size() > 1) rules.emplace_back();
    for (std::size_t index = 1; error.empty() && index < parts.size(); ++index) {
      error = apply(rules.back(), parts[index]);
    }
  }
  if (!error.empty()) error = join(number, ": ", error);
  return rules;
}

bool is_known_harmless(const report& found) {
  const auto all_pass_through = [&](const char* file) {
    return std::all_of(found.parties.begin(), found.parties.end(),
                       [&](const party& one) { return passes_through(one, file); });
  };
  // CUB loads the key after the end of a run, compares it, and discards the result. CUTLASS skips
  // the copies of rows outside the matrix, and multiplies them into results that it never stores.
  if (found.kind == "uninitialized") {
    return all_pass_through("cub/block/block_merge_sort.cuh") ||
           all_pass_through("cutlass/gemm/threadblock/*multistage.h");
  }
  // One lane's write of a counter follows the others' reads by a shuffle alone.
  return found.kind == "race" && found.message.find("another lane's") != std::string::npos &&
         all_pass_through("cub/block/block_radix_rank.cuh");
}

}  // namespace carve::detail
