#include "expectations.hpp"

#include <data.hpp>
#include <gpu_test.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <csignal>
#include <filesystem>
#include <sstream>
#include <string_view>

namespace corpus {
namespace {

constexpr int finding_status = 86;

// std::regex would add 60 KB to each program of the packed folder.
bool names_marked_lines(const std::string& report) {
  std::istringstream lines(report);
  bool has_any = false;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(':');
    const bool is_place = line.starts_with("  at   ") || line.starts_with("  and  ");
    if (!is_place || colon == std::string::npos || std::isdigit(line[colon + 1]) == 0) continue;
    const std::filesystem::path path(line.substr(7, colon - 7));
    const std::string file = path.parent_path().filename() / path.filename();
    if (!file.ends_with(".cu") ||
        !support::data_lines(file).at(std::stoi(line.substr(colon + 1)) - 1).ends_with("// <-"))
      return false;
    has_any = true;
  }
  return has_any;
}

bool is_one_finding(const std::string& report) {
  return report.find("carve: ") == report.rfind("carve: ");
}

bool usually_goes_on(const std::string& first_line) {
  return std::ranges::any_of(std::array{"race", "uninitialized", "async-copy", "proxy-fence"},
                             [&](const char* kind) { return first_line.starts_with(kind); });
}

void give_up(int /*signal*/) {
  constexpr std::string_view message = "the time is up\n";
  _exit(write(STDERR_FILENO, message.data(), message.size()) < 0 ? 2 : 1);
}

// tools/compare reads the lines that this prints.
bool ran_only_bug(const std::function<bool(bool bug)>& run) {
  const char* seconds = std::getenv("CARVE_ONLY_BUG");
  if (seconds == nullptr) return false;
  support::check(cudaFree(nullptr));  // making a context is slow on a busy GPU, and is not timed
  std::fputs("the bug starts\n", stderr);
  std::signal(SIGALRM, give_up);
  alarm(std::stoi(seconds));
  try {
    run(true);
    std::fputs("the kernel ended\n", stderr);
  } catch (const std::runtime_error&) {
    std::fputs(support::call_failed, stderr);
  }
  alarm(0);
  return true;
}

}  // namespace

void expect_report(const std::function<bool()>& run, const std::string& first_line,
                   const std::string& detail) {
  using namespace testing;
  support::expect_process(
      run, finding_status,
      AllOf(ContainsRegex("^(carve note: [^\n]*\n)?carve: "), HasSubstr("carve: " + first_line),
            HasSubstr(detail), Truly(is_one_finding), Truly(names_marked_lines),
            EndsWith(support::call_failed)),
      support::ending::traps);
}

void expect_pair(const std::function<bool(bool bug)>& run, const std::string& first_line,
                 const std::string& detail) {
  support::expect_silent([&] { return run(false); });
  expect_report([&] { return run(true); }, first_line, detail);
}

void expect_caught(const std::function<bool(bool bug)>& run, const std::string& first_line,
                   const std::string& detail, terms given) {
  using namespace testing;
  if (ran_only_bug(run)) return;
  const std::string twin_is_right = "the twin is right\n";
  const std::string kernel_ended = "the kernel ended\n";
  const bool goes_on = (first_line.empty() || usually_goes_on(first_line)) && !given.stops;
  const auto both = [&] {
    if (given.options != nullptr) setenv("CARVE_OPTIONS", given.options, 1);
    if (!run(false)) return false;
    std::fputs(twin_is_right.c_str(), stderr);
    run(true);
    std::fputs(kernel_ended.c_str(), stderr);
    return true;
  };
  support::expect_process(both, finding_status,
                          AllOf(StartsWith(twin_is_right + "carve: " + first_line),
                                HasSubstr(detail), Truly(is_one_finding), Truly(names_marked_lines),
                                EndsWith(goes_on ? kernel_ended : support::call_failed)),
                          goes_on ? support::ending::returns : support::ending::traps);
}

}  // namespace corpus
