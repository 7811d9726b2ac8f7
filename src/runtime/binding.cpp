#include "binding.hpp"

#include "catalogs.hpp"
#include "coverage.hpp"
#include "kernel_name.hpp"
#include "mailboxes.hpp"
#include "options.hpp"
#include "output.hpp"
#include "relaxed_capture.hpp"
#include "shadow_pool.hpp"
#include "tensor_probe.hpp"

#include <carve/debug/host.hpp>
#include <carve/detail/text.hpp>

#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace carve::detail {
namespace {

using locator = cudaError_t (*)(void**);

void require(cudaError_t error) {
  if (error != cudaSuccess)
    give_up(join("the checker cannot be set up: ", cudaGetErrorString(error)));
}

// The modules of one device, in one of its lives.
class device_binder {
 public:
  explicit device_binder(const std::set<locator>& modules = {}) : unbound(modules) {}

  std::set<locator> unbound;

  void bind(const device_mailbox& mail) {
    const relaxed_capture relaxed;
    require(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    if (pool_ == nullptr) {
      require(make_pool(mail, stream_, pool_));
      reads_tensor_maps_ = can_read_tensor_maps(pool_);
    }
    // Kernels call across modules, so all are read before any is judged.
    std::vector<module> found;
    for (const locator locate : std::exchange(unbound, {})) read(locate, found);
    for (module& each : found) write(each);
    require(cudaStreamSynchronize(stream_));
    require(cudaStreamDestroy(stream_));
  }

 private:
  struct module {
    void* address;
    checker::module_state state;
    const catalog* known;
  };

  void copy(void* to, const void* from, std::size_t bytes) const {
    require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
    require(cudaStreamSynchronize(stream_));
  }

  void read(locator locate, std::vector<module>& found) {
    module one{};
    // One with no code for this device is skipped. A static constructor may come before one's own.
    const cudaError_t error = locate(&one.address);
    if (error == cudaErrorInvalidSymbol) unbound.insert(locate);
    if (error != cudaSuccess) return;
    copy(&one.state, one.address, sizeof one.state);
    if (one.state.catalog == nullptr) return;
    std::string text(one.state.catalog_bytes, '\0');
    copy(text.data(), one.state.catalog, text.size());
    const numbered_catalog& numbered = catalogs().intern(text);
    one.known = &numbered.known;
    one.state.first_site = numbered.first_site;
    one.state.shadows = pool_;
    one.state.sample = current_options().sample;
    calls_.add(numbered.known);
    found.push_back(one);
  }

  void write(const module& one) const {
    const options& chosen = current_options();
    std::vector<std::uint32_t> flags;
    for (const catalog::function& each : one.known->functions) {
      coverage covered{};
      if ((each.traits & catalog::is_kernel) != 0 &&
          (chosen.kernels.empty() || chosen.wants_kernel(readable_name(each.name)))) {
        covered = calls_.coverage_of(*one.known, each, reads_tensor_maps_);
      }
      if (!covered.note.empty()) catalogs().set_note(each, covered.note);
      if (chosen.fence_reads) covered.flags |= checker::checks_read_fences;
      if (!chosen.needs_ordering()) covered.flags &= ~checker::checks_races;
      if (chosen.checks.count("uninitialized") == 0) covered.flags &= ~checker::checks_unwritten;
      flags.push_back(covered.flags);
    }
    copy(one.state.kernel_flags, flags.data(), flags.size() * sizeof flags[0]);
    copy(one.address, &one.state, sizeof one.state);
  }

  cudaStream_t stream_ = nullptr;
  checker::pool* pool_ = nullptr;
  bool reads_tensor_maps_ = false;
  call_graph calls_;
};

struct registry {
  std::mutex mutex;
  std::set<locator> modules;
  std::map<int, std::pair<int, device_binder>> devices;  // with the life that each is for
};

// Never destroyed: static destructors may still launch.
registry& all() {
  static auto* const instance = new registry;
  return *instance;
}

}  // namespace

void bind_modules() {
  if (!current_options().error.empty()) give_up(current_options().error);
  device_mailbox mail{};
  if (find_mailbox(mail) != cudaSuccess) return;  // the launch will fail too
  const std::scoped_lock lock(all().mutex);
  auto& [life, binder] = all().devices[mail.device];
  if (std::exchange(life, mail.life) != mail.life) binder = device_binder(all().modules);
  if (!binder.unbound.empty()) binder.bind(mail);
}

}  // namespace carve::detail

using carve::detail::all;

void carve_add_module(cudaError_t (*locate)(void**)) {
  carve::detail::watch_exit();
  const std::scoped_lock lock(all().mutex);
  all().modules.insert(locate);
  for (auto& [device, state] : all().devices) state.second.unbound.insert(locate);
}

void carve_remove_module(cudaError_t (*locate)(void**)) {
  const std::scoped_lock lock(all().mutex);
  all().modules.erase(locate);
  for (auto& [device, state] : all().devices) state.second.unbound.erase(locate);
}
