// CARVE_OPTIONS, suppressions, and which reports get through.
#include <runtime/options.hpp>
#include <runtime/output.hpp>
#include <runtime/triage.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <sstream>

namespace carve::detail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Options, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_options(nullptr).deadlock_ticks, default_deadlock_ticks);
  EXPECT_EQ(parse_options("deadlock_seconds=4").deadlock_ticks, default_deadlock_ticks);
  EXPECT_EQ(parse_options(" DEADLOCK_SECONDS = 0.5,\r\n").deadlock_ticks, 477U);
  const options chosen = parse_options(
      "Checks=Race,barrier,misaligned skip=barrier,kernels='Gemm<1, 2>',scan exit_code=0 "
      "log='/tmp/My Log'");
  EXPECT_EQ(chosen.error, "");
  EXPECT_THAT(chosen.checks, ElementsAre("misaligned", "race"));
  EXPECT_THAT(chosen.kernels, ElementsAre("Gemm<1, 2>", "scan"));
  EXPECT_EQ(chosen.exit_code, 0);
  EXPECT_EQ(chosen.log, "/tmp/My Log");
}

TEST(Options, AreRefusedWithTheCause) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"timeout=3",
            "no option 'timeout'; it knows checks, deadlock_seconds, exit_code, fence_reads"},
           {"sample=0", "sample as '0'; it takes a whole number from 1"},
           {"fence_reads=yes", "it takes 0 or 1"},
           {"verbose", "no option 'verbose'"},
           {"deadlock_seconds", "gives deadlock_seconds no value"},
           {"deadlock_seconds=5s", "it takes 0.1 to 100000"},
           {"deadlock_seconds=nan", "it takes 0.1 to 100000"},
           {"exit_code=256", "it takes 0 to 255"},
           {"exit_code=1 verbose", "and then 'verbose'"},
           {"checks=races", "the kind 'races'; the kinds are out-of-bounds, misaligned"},
           {"log=/no/such/folder/x", "/no/such/folder: No such file"},
           {"json=/tmp/", "has no file's name"},
           {"suppressions=/no/such/file", "/no/such/file: No such file"},
           {"suppressions=/tmp", "/tmp: Is a directory"},
           {"log='x", "a quote is not closed"},
           {"=1", "has no name before it"}}) {
    EXPECT_THAT(parse_options(text).error, HasSubstr(cause)) << text;
  }
}

TEST(Options, EachProcessHasItsOwnFile) {
  EXPECT_THAT(path_for_process("/a.b/run.json"),
              testing::MatchesRegex("/a\\.b/run\\..+\\." + std::to_string(getpid()) + "\\.json"));
}

const report race{
    "race",
    "a write",
    "void scan<int>(int*)",
    {},
    {{{"/src/my app/scan.cu", 12}, {}, {{"/cub/warp.cuh", 5}}}, {{"/src/other.cu", 30}, {}}}};

bool suppresses(const std::string& text) {
  std::istringstream file(text);
  options chosen;
  chosen.suppressions = read_suppressions(file, chosen.error);
  EXPECT_EQ(chosen.error, "") << text;
  return !report_filter(chosen).wants(race);
}

// These are also the stored forms that every later release must read.
TEST(Suppressions, MatchByKindKernelAndPlace) {
  for (const char* text :
       {"kind=race", "kernel=scan<", "kernel=void*(int", "at=scan.cu:12", "at=other.cu",
        "at='my app/scan.cu'", "at=cub/*", "at=./scan.cu", "at=/src/other.cu:30",
        "\xEF\xBB\xBF# known\r\n\r\n  KIND = Race\tat=warp.cuh:5  # why\r\n",
        "kind=barrier\nkind=race kernel=scan at=scan.cu"}) {
    EXPECT_TRUE(suppresses(text)) << text;
  }
  for (const char* text : {"", "# kind=race", "kind=barrier", "kernel=Scan", "at=scan.cu:13",
                           "at=can.cu", "at=scan.c", "kind=race kernel=sort"}) {
    EXPECT_FALSE(suppresses(text)) << text;
  }
}

TEST(Suppressions, AreRefusedWithTheirLine) {
  using namespace std::string_literals;
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"\nrace", "2: 'race' needs kind="},
           {"kind=misuse", "1: 'misuse' is no kind"},
           {"file=a.cu", "there is no 'file='"},
           {"at=a.cu:x", "is not FILE or FILE:LINE"},
           {"at=:3", "names no file"},
           {"kernel=''", "takes one value"},
           {"kind=race kind=barrier", "given twice"},
           {"kind=race\rat=a.cu\r", "LF or CRLF"},
           {"\xFF\xFEk\0i\0"s, "not UTF-8"}}) {
    std::istringstream file(text);
    std::string error;
    read_suppressions(file, error);
    EXPECT_THAT(error, HasSubstr(cause)) << text;
  }
}

TEST(Triage, OnePairOfLinesIsOneReport) {
  const options chosen;
  report_filter filter(chosen);
  report other = race;
  std::swap(other.parties[0], other.parties[1]);
  EXPECT_TRUE(filter.is_new(race));
  EXPECT_FALSE(filter.is_new(other));
  ++other.parties[0].at.line;
  EXPECT_TRUE(filter.is_new(other));
}

TEST(Triage, ARaceBetweenWarpsInCubsRadixRankIsNotExcused) {
  const party inside{{"app.cu", 1}, {}, {{"/x/cub/block/block_radix_rank.cuh", 9}}};
  EXPECT_TRUE(
      is_known_harmless({"race", "a write and another lane's read", "", {}, {inside, inside}}));
  EXPECT_FALSE(
      is_known_harmless({"race", "a write and another warp's read", "", {}, {inside, inside}}));
}

}  // namespace
}  // namespace carve::detail
