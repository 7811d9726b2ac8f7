// Times each kernel in turns with its hand-written twin, after checking both against the CPU.
#include "large_grids.hpp"
#include "launch_cost.hpp"
#include "problems.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
#include <memory>
#include <tuple>

namespace bench {
namespace {

constexpr int rounds = 41;

struct results {
  std::map<std::string, double> launch_overheads;
  std::map<std::string, std::map<std::string, double>> ratios;  // by mode, then kernel
  std::map<std::string, double> speeds;  // of the release build, over a reference's
  bool failed = false;
};

// The rest are references, which take turns with the release build and not with the twin.
bool is_carved(const contender& entry) {
  return entry.mode == "release" || entry.mode == "debug" || entry.mode == "sanitize";
}

// Benchmarks run sorted by kernel, so one problem at a time is enough.
const problem& problem_for(const std::string& kernel) {
  static std::string name;
  static std::unique_ptr<problem> current;
  if (name != problem_name(kernel)) current = std::make_unique<problem>(kernel);
  name = problem_name(kernel);
  return *current;
}

void time_kernel(benchmark::State& state, const contender* ours, results* found) {
  const problem& task = problem_for(ours->kernel);
  const contender& twin = find_contender(ours->kernel, is_carved(*ours) ? "twin" : "release");
  if (!task.solved_by(twin) || (ours->mode != "memcpy" && !task.solved_by(*ours))) {
    found->failed = true;
    state.SkipWithError("a result differs from the CPU's");
    return;
  }
  std::vector<double> twin_times;
  std::vector<double> our_times;
  for ([[maybe_unused]] const auto round : state) {
    twin_times.push_back(time_once(twin, task.data()));
    our_times.push_back(time_once(*ours, task.data()));
    state.SetIterationTime(our_times.back());
  }
  state.counters["baseline_us"] = median(twin_times) * 1e6;
  const double ratio = median(our_times) / median(twin_times);
  if (is_carved(*ours)) {
    found->ratios[ours->mode][ours->kernel] = ratio;
  } else {
    found->speeds[ours->kernel + " against " + ours->mode] = ratio;
  }
}

// Batches are short enough that the launch queue never fills.
double seconds_per_launch(cudaError_t (*launch)(int), int floats) {
  constexpr int batch = 100;
  support::check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; index < batch; ++index) support::check(launch(floats));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / batch;
}

void time_launch(benchmark::State& state, const std::string& name, int floats, results* found) {
  support::check(opt_in_by_hand(floats));
  std::vector<double> twin_times;
  std::vector<double> our_times;
  for ([[maybe_unused]] const auto round : state) {
    twin_times.push_back(seconds_per_launch(launch_by_chevrons, floats));
    our_times.push_back(seconds_per_launch(launch_by_carve, floats));
    state.SetIterationTime(our_times.back());
  }
  state.counters["baseline_us"] = median(twin_times) * 1e6;
  found->launch_overheads[name] = median(our_times) - median(twin_times);
}

void register_all(results* found) {
  const auto configure = [](benchmark::internal::Benchmark* entry, int iterations) {
    entry->UseManualTime()->Iterations(iterations)->Unit(benchmark::kMicrosecond);
  };
  std::ranges::sort(contenders(), {},
                    [](const contender& entry) { return std::tie(entry.kernel, entry.mode); });
  for (const contender& entry : contenders()) {
    if (entry.mode == "twin" || (needs_hopper(entry.kernel) && !support::is_hopper())) continue;
    const std::string name = entry.mode + "/" + entry.kernel;
    configure(benchmark::RegisterBenchmark(name.c_str(), time_kernel, &entry, found), rounds);
  }
  for (const auto& [name, floats] : {std::pair{"launch/4KiB", 1024}, {"launch/60KiB", 15360}}) {
    configure(benchmark::RegisterBenchmark(name, time_launch, name, floats, found), 10 * rounds);
  }
}

// For a run under another tool, which is too slow for rounds.
void time_each_once(const std::string& mode) {
  for (const char* kernel : {"reduce", "transpose", "histogram"}) {
    const contender& entry = find_contender(kernel, mode);
    std::printf("once %s %.0f\n", kernel, time_once(entry, problem_for(kernel).data()) * 1e6);
  }
}

void print(const results& found) {
  for (const auto& [name, seconds] : found.launch_overheads) {
    std::printf("overhead %s %.2f us\n", name.c_str(), seconds * 1e6);
  }
  for (const auto& [name, speed] : found.speeds)
    std::printf("speed %s %.3f\n", name.c_str(), speed);
  for (const auto& [mode, ratios] : found.ratios) {
    double logs = 0;
    for (const auto& [kernel, ratio] : ratios) {
      std::printf("ratio %s/%s %.3f\n", mode.c_str(), kernel.c_str(), ratio);
      logs += std::log(ratio);
    }
    std::printf("ratio %s/geomean %.3f\n", mode.c_str(),
                std::exp(logs / static_cast<double>(ratios.size())));
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc == 3 && std::string(argv[1]) == "--once") {
    bench::time_each_once(argv[2]);
    return 0;
  }
  if (argc == 2 && std::string(argv[1]) == "--large_grids") {
    bench::time_large_grids();
    return 0;
  }
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  cudaDeviceProp device{};
  support::check(cudaGetDeviceProperties(&device, 0));
  benchmark::AddCustomContext("gpu", device.name);
  bench::results found;
  bench::register_all(&found);
  benchmark::RunSpecifiedBenchmarks();
  bench::print(found);
  return found.failed ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "the benchmark cannot run: %s\n", error.what());
  return 1;
}
