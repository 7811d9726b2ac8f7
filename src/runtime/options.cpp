#include "options.hpp"

#include "settings.hpp"

#include <carve/detail/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace carve::detail {
namespace {

constexpr std::array<std::string_view, 10> names = {
    "checks", "deadlock_seconds", "exit_code", "fence_reads", "json", "kernels",
    "log",    "sample",           "skip",      "suppressions"};

// Each of these returns what is wrong, as the end of a sentence about the option.

template <class Number>
std::string read_number(const std::string& text, Number least, Number most, const char* range,
                        Number& value) {
  const char* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, value);
  if (failure == std::errc{} && stop == end && value >= least && value <= most) return "";
  return join("as '", text, "'; it takes ", range);
}

std::string choose_checks(const setting& given, options& chosen) {
  std::set<std::string_view> named;
  for (const std::string& value : given.values) {
    const auto kind = std::find(checker_kinds.begin(), checker_kinds.end(), lower_case(value));
    if (kind == checker_kinds.end())
      return join("the kind '", value, "'; the kinds are ", listed(checker_kinds));
    named.insert(*kind);
  }
  for (const std::string_view kind : checker_kinds) {
    if ((named.count(kind) != 0) == (given.name == "skip")) chosen.checks.erase(kind);
  }
  return "";
}

std::string choose_output(const std::string& text, std::string& path) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::absolute(text, ignored);
  path = whole;
  if (!whole.has_filename()) return join("as '", text, "', which has no file's name");
  if (access(whole.parent_path().c_str(), W_OK | X_OK) == 0) return "";
  return join("in ", whole.parent_path().string(), ": ", std::strerror(errno));
}

std::string load_suppressions(const std::string& path, options& chosen) {
  std::ifstream file(path);
  file.peek();
  if (file.bad() || !file.is_open()) return join("in ", path, ": ", std::strerror(errno));
  std::string error;
  const std::vector<suppression> rules = read_suppressions(file, error);
  chosen.suppressions.insert(chosen.suppressions.end(), rules.begin(), rules.end());
  return error.empty() ? "" : join("in ", path, ":", error);
}

std::string apply(const setting& given, options& chosen) {
  if (given.values.empty()) return "no value";
  if (given.name == "checks" || given.name == "skip") return choose_checks(given, chosen);
  if (given.name == "kernels") {
    chosen.kernels.insert(chosen.kernels.end(), given.values.begin(), given.values.end());
    return "";
  }
  if (given.values.size() > 1) {
    return join("one value, and then '", given.values[1],
                "'; write options as NAME=VALUE, and quote a value that has blanks or commas");
  }
  const std::string& value = given.values[0];
  if (given.name == "log") return choose_output(value, chosen.log);
  if (given.name == "json") return choose_output(value, chosen.json);
  if (given.name == "suppressions") return load_suppressions(value, chosen);
  if (given.name == "exit_code") return read_number(value, 0, 255, "0 to 255", chosen.exit_code);
  if (given.name == "fence_reads") return read_number(value, 0, 1, "0 or 1", chosen.fence_reads);
  if (given.name == "sample")
    return read_number(value, 1U, 1000000000U,
                       "a whole number from 1, to check one block in so many", chosen.sample);
  double seconds = 0;
  std::string error = read_number(value, 0.1, 1e5, "0.1 to 100000", seconds);
  if (error.empty())
    chosen.deadlock_ticks = static_cast<std::uint32_t>(std::lround(seconds * 1e9 / (1 << 20)));
  return error;
}

}  // namespace

bool options::needs_ordering() const {
  return checks.count("race") + checks.count("async-copy") + checks.count("proxy-fence") != 0;
}

bool options::wants_kernel(const std::string& name) const {
  return kernels.empty() ||
         std::any_of(kernels.begin(), kernels.end(),
                     [&](const std::string& pattern) { return has_match(name, pattern); });
}

options parse_options(const char* text) {
  options chosen;
  std::string error;
  std::vector<setting> settings = split_settings(text == nullptr ? "" : text, error);
  if (!error.empty()) error = join("cannot be read: ", error);
  for (setting& given : settings) {
    if (!error.empty() || (given.name.empty() && given.values.empty())) continue;
    if (given.name.empty()) given = {lower_case(given.values[0]), {}};
    if (std::count(names.begin(), names.end(), given.name) == 0) {
      error = join("has no option '", given.name, "'; it knows ", listed(names));
    } else if (const std::string wrong = apply(given, chosen); !wrong.empty()) {
      error = join("gives ", given.name, " ", wrong);
    }
  }
  if (error.empty()) return chosen;
  options refused;
  refused.error = join("CARVE_OPTIONS ", error);
  return refused;
}

const options& current_options() {
  static const auto* const chosen = new options(parse_options(std::getenv("CARVE_OPTIONS")));
  return *chosen;
}

}  // namespace carve::detail
