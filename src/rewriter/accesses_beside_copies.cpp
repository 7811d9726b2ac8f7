// What access_writer adds where copies may touch the same bytes.
#include "accesses.hpp"
#include "shortcuts.hpp"

namespace carve::rewriter {

using checker::footprint;
using detail::join;

// Nothing if no quick check can take it.
std::optional<checker::mark> access_writer::blank_for(int at, const footprint& covers) const {
  const checker::access_kind kind = function_.steps[at].op.kind;
  const bool has_hook =
      kind == checker::read || (kind == checker::write && has_only_bulk_copies(work_));
  const checker::mark blank = checker::mark::blank(site_of(at), covers.live, checker::mark::plain);
  if (!work_.has_sure_shadow || !has_hook || blank.bytes() != covers.live) return {};
  return blank;
}

std::map<int, std::uint64_t> access_writer::kinds_for_runs() const {
  std::map<int, std::uint64_t> kinds;
  const auto add = [&](int at, footprint covers) {
    const operation& op = function_.steps[at].op;
    if (!blank_for(at, covers) || !function_.body[at].guard.empty() || op.in != space::shared)
      return;
    covers.site = site_of(at);
    covers.kind = op.kind;
    kinds[at] = covers.packed();
  };
  for (const auto& [at, read] : reads_) {
    if (reads_.count(at) == 1 && read.due.empty()) add(at, read.check.covers);
  }
  for (int at = 0; at < function_.size(); ++at) {
    const operation& op = function_.steps[at].op;
    if (op.does == action::access && op.kind == checker::write && op.in == space::shared)
      add(at, covering(op.bytes(), false));
  }
  return kinds;
}

std::map<int, std::uint32_t> access_writer::sites_for_lists(
    const std::map<int, std::uint64_t>& kinds) {
  std::map<int, std::uint32_t> sites;
  for (const auto& [at, packed] : kinds) {
    const footprint covers = footprint::unpack(packed);
    if (covers.kind == checker::read && covers.live == low_bits(static_cast<int>(covers.bytes())))
      sites[at] = covers.site;
  }
  return sites;
}

// At its first access. It leaves the address at that of the lowest, unless stores come between.
void access_writer::start_run(const access_run& run, const footprint& covers) const {
  const std::int64_t ahead = offset_of(function_, run.first) - run.lowest;
  out_.line("sub.s32 %carve_address, %carve_address, ", ahead);
  if (const auto blank = blank_for(run.first, covers))
    check_run_quickly(work_, {run, *blank, covers.bytes(), may_race(run.first)});
  if (run.has_stores) out_.line("add.s32 %carve_address, %carve_address, ", ahead);
}

// What a run's check leaves to do is done at its first load too, unless a store between the loads
// may bear on it: a call among a loop's arithmetic spills its registers.
void access_writer::check_beside_copies(int at, const footprint& covers,
                                        const std::string& arguments,
                                        const std::string& listed) const {
  access_run run = runs_->run_of(at);
  if (run.count == 1) run.stride = covers.bytes();
  if (at != run.first && !run.has_stores) return;
  if (at == run.first) {
    out_.line("mov.u32 ", run.verdict, ", ",
              listed.empty() ? join(+checker::read_is_unusual) : listed);
    if (!listed.empty()) {
      out_.line("setp.eq.u32 %carve_test, ", listed, ", ", +checker::read_is_unusual);
      out_.only_if("%carve_test");
    }
    if (function_.steps[at].op.kind != checker::write) start_run(run, covers);
    if (!listed.empty()) out_.begin(at);
  }
  out_.line("setp.ne.u32 %carve_test, ", run.verdict, ", ", +checker::read_is_done);
  out_.only_if("%carve_test");
  out_.call("carve_access_beside_copies", arguments, +may_race(at), run.verdict, run.stride,
            run.has_stores ? 1 : run.count);
}

// After the store.
void access_writer::watch_store(int at, const footprint& covers,
                                const std::string& arguments) const {
  if (blank_for(at, covers)) {
    out_.line("setp.eq.u32 %carve_test, ", runs_->run_of(at).verdict, ", 0");
    out_.only_if("%carve_test");
  } else if (work_.has_sure_shadow) {
    out_.try_quickly("carve_watch_store_quickly", arguments);
  }
  out_.call("carve_watch_store", arguments);
}

// The branch keeps all that is for the other cases out of the usual one's way.
void access_writer::check_listed(int at, const footprint& covers, const std::string& listed) const {
  const access_run run = runs_->run_of(at);
  if (at != run.first && !run.has_stores) return;
  out_.line("setp.eq.u32 %carve_test, ", listed, ", ", +checker::read_is_done);
  out_.line("@%carve_test bra $carve_read", at);
  out_.begin(at);
  out_.locate(at);
  check_beside_copies(at, covers, describe(at, covers), listed);
  out_.text += join("$carve_read", at, ":\n");
}

}  // namespace carve::rewriter
