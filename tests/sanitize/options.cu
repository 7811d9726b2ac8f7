// CARVE_OPTIONS, from the environment to what a kernel does.
#include "cases.cuh"

#include <filesystem>
#include <fstream>
#include <iterator>

namespace corpus {
namespace {

namespace fs = std::filesystem;

__global__ void racy(int* out) {
  __shared__ volatile int slot;
  slot = thread();
  out[thread()] = thread();
}

__global__ void stray(int* out) {
  __shared__ volatile int slots[31];
  slots[thread()] = 0;
  out[thread()] = thread();
}

std::function<bool()> with_options(const std::string& options) {
  return [=] {
    setenv("CARVE_OPTIONS", options.c_str(), 1);
    return numbers_threads(racy, 32) && numbers_threads(stray, 32);
  };
}

// A death test runs its body again in the child, which must use the parent's folder.
fs::path scratch_folder() {
  std::string name = fs::temp_directory_path() / "carve test XXXXXX";
  if (getenv("CARVE_TEST_FOLDER") == nullptr) setenv("CARVE_TEST_FOLDER", mkdtemp(name.data()), 1);
  return getenv("CARVE_TEST_FOLDER");
}

TEST_F(Sanitize, FiltersLetAKernelGoOn) {
  support::expect_silent(with_options("kernels=stray skip=out-of-bounds"));
}

__global__ void race_in_blocks(int* out, unsigned first, unsigned last) {
  __shared__ volatile int slots[32];
  slots[blockIdx.x < first || blockIdx.x > last ? thread() : 0] = thread();
  __syncthreads();
  if (blockIdx.x == 500) out[thread()] = slots[thread()];
}

TEST_F(Sanitize, ASampleHasTheFirstAndLastBlocksAndSomeOthers) {
  const auto run = [](const char* options, unsigned first, unsigned last) {
    return [=] {
      setenv("CARVE_OPTIONS", options, 1);
      const device_array<int> out(32);
      race_in_blocks<<<1000, 32>>>(out.data(), first, last);
      return is_numbered(out);
    };
  };
  const auto is_race = testing::StartsWith("carve: race: ");
  support::expect_silent(run("sample=1000000", 700, 998));
  support::expect_process(run("sample=1000000", 0, 0), 86, is_race);
  support::expect_process(run("sample=1000000", 999, 999), 86, is_race);
  support::expect_process(run("sample=100", 700, 998), 86, is_race);
}

TEST_F(Sanitize, SuppressionsFilesAndTheExitCode) {
  const fs::path folder = scratch_folder();
  std::ofstream(folder / "known") << "kind=out-of-bounds at=options.cu\r\n";
  const auto in_folder = [&](const char* name) { return "'" + (folder / name).string() + "'"; };
  support::expect_process(
      with_options("exit_code=9, suppressions=" + in_folder("known") +
                   ", log=" + in_folder("run.log") + ", json=" + in_folder("run.json")),
      9, testing::StartsWith("carve: race: "));
  std::vector<std::string> contents;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    std::ifstream text(file.path());
    if (file.path().filename() != "known")
      contents.emplace_back(std::istreambuf_iterator(text), std::istreambuf_iterator<char>());
  }
  EXPECT_THAT(contents,
              testing::UnorderedElementsAre(testing::StartsWith("carve: race: "),
                                            testing::StartsWith(R"({"version":1,"kind":"race")")));
  fs::remove_all(folder);
}

}  // namespace
}  // namespace corpus
