#include "mbarriers.hpp"

#include "accesses.hpp"

namespace carve::rewriter {
namespace {

using detail::join;
using ptx::spell;
using ptx::statement;

// %carve_tried has the period of a thread's last full hook after a try, and this if the try failed.
constexpr std::uint32_t is_watched = 1U << 12;
constexpr std::uint32_t untold = is_watched - 1;  // no period, so a try that fails is told at once

// Each lasts about a millisecond.
void read_period(emitter& out, const char* into) {
  out.line("mov.u32 ", into, ", %clock;\nshr.u32 ", into, ", ", into, ", 21");
}

bool is_wait(const statement& one) { return one.has(".test_wait") || one.has(".try_wait"); }

bool is_arrival(const statement& one) { return one.has(".arrive") || one.has(".arrive_drop"); }

const char* mbarrier_site_name(const statement& one) {
  if (is_wait(one)) return "wait";
  if (is_arrival(one)) return "arrival";
  if (one.has(".init")) return "init";
  return one.has(".inval") ? "invalidation" : "change of bytes";
}

bool follows_warp_barrier(const flow& function, int at) {
  const int before = function.operation_before(at);
  if (before == nothing || !function.body[before].guard.empty()) return false;
  const statement& one = function.body[before];
  if (function.steps[before].op.does == action::warp_barrier)
    return static_cast<std::int32_t>(ptx::integer(one.operand(0)).value_or(0)) == -1;
  return one.opcode == "wgmma" && one.has(".wait_group");
}

std::string quick_hook(const workpiece& work, int at, const char* name) {
  const std::vector<step>& steps = work.function.steps;
  const bool is_producer = steps.front().precedes_product && !steps[at].precedes_product;
  return join(name, is_producer ? "_as_producer" : "");
}

// `value` is the operand after the address, or empty.
void count(const workpiece& work, int at, const std::string& barrier, const std::string& value) {
  const statement& one = work.function.body[at];
  const bool is_bytes = one.has(".expect_tx") || one.has(".complete_tx");
  const bool counts = is_arrival(one) && (one.opcode != "cp" || one.has(".noinc"));
  const std::string arrivals = !counts ? "0" : is_bytes || value.empty() ? "1" : value;
  const std::string counted =
      join(barrier, ", ", arrivals, ", ", one.has(".expect_tx") ? value : "0", ", ",
           one.has(".complete_tx") ? value : "0");
  if (work.has_sure_shadow && one.opcode != "cp" && !one.has(".arrive_drop") &&
      !one.has(".relaxed"))
    work.out.try_quickly(quick_hook(work, at, "carve_count_quickly").c_str(),
                         join("%carve_thread, ", counted));
  work.out.call("carve_count_on_mbarrier", counted);
}

void follow_wait(const workpiece& work, int at, const std::string& barrier,
                 const std::string& value) {
  const statement& one = work.function.body[at];
  emitter& out = work.out;
  const std::string ended = spell(one.operand(0));
  const bool has_token = !one.has(".parity");
  if (has_token) {
    // A token is opaque, so the barrier is asked which phase ended last. The guard keeps that
    // behind a try that is suspended.
    out.line("and.pred %carve_test, ", ended, ", ", out.is_conditional() ? "%carve_on" : ended);
    out.line("@%carve_test mbarrier.test_wait.parity.shared.b64 %carve_test, [%carve_address], 0");
    out.line("selp.u32 %carve_b, 0, 1, %carve_test");
  }
  // Tries that fail would crowd out the threads that they wait for.
  out.line("@!", ended, " nanosleep.u32 1000");
  read_period(out, "%carve_a");
  out.line("and.b32 %carve_flag, %carve_tried, ", is_watched - 1);
  out.line("setp.ne.or.u32 %carve_test, %carve_a, %carve_flag, ", ended);
  out.only_if("%carve_test");
  const std::string awaited = join(barrier, ", ", has_token ? "%carve_b" : value);
  if (work.has_sure_shadow) {
    out.line("setp.lt.and.u32 %carve_runs, %carve_tried, ", is_watched, ", ", ended);
    out.try_quickly(quick_hook(work, at, "carve_pass_mbarrier_quickly").c_str(),
                    join("%carve_thread, ", awaited), "%carve_runs");
  }
  out.line("selp.u32 %carve_flag, 0, ", is_watched, ", ", ended);
  out.line("@%carve_on or.b32 %carve_tried, %carve_a, %carve_flag");
  out.line("selp.u32 %carve_a, 1, 0, ", ended);
  out.call("carve_test_mbarrier", awaited, "%carve_a");
}

}  // namespace

void prepare_waits(const workpiece& work) { work.out.line("mov.u32 %carve_tried, ", untold); }

int first_wait(const flow& function) {
  int at = 0;
  while (at < function.size() &&
         !(function.steps[at].op.does == action::mbarrier && is_wait(function.body[at])))
    ++at;
  return at;
}

void trust_inits(const workpiece& work, int at) {
  if (work.barriers == nullptr || !work.function.body[at].guard.empty()) return;
  read_period(work.out, "%carve_a");
  work.out.line("setp.eq.u32 %carve_test, %carve_tried, ", untold);
  work.out.line("@%carve_test mov.u32 %carve_tried, %carve_a");
}

void rewrite_mbarrier(const workpiece& work, int at) {
  const statement& one = work.function.body[at];
  const operation& op = work.function.steps[at].op;
  const std::uint32_t site = work.site_of(at, mbarrier_site_name(one));
  std::uint32_t how = site;
  const bool may_be_far = op.in == space::cluster ||
                          (op.in == space::generic && work.may_have(detail::catalog::has_peers));
  if (may_be_far) how |= checker::may_be_far;
  if (one.has(".arrive_drop")) how |= checker::drops_out;
  if (one.opcode == "cp") how |= checker::awaits_copies;
  if (follows_warp_barrier(work.function, at)) how |= checker::follows_warp_barrier;
  const bool has_value =
      one.operands.size() > op.address + 1 && (!is_wait(one) || one.has(".parity"));
  const std::string value = has_value ? work.out.number(one.operands[op.address + 1]) : "";

  check_space(work, at, op.address, site);
  work.out.begin(at);
  work.out.locate_operand(at, op.address, "%carve_address", may_be_far);
  const std::string barrier = join(how, ", %carve_address, ", work.out.bounds(at));
  if (one.has(".init")) {
    work.out.call("carve_init_mbarrier", barrier, value);
  } else if (one.has(".inval")) {
    work.out.call("carve_end_mbarrier", barrier);
  } else if (!is_wait(one)) {
    count(work, at, barrier, value);
  }
  work.out.text += ptx::write(one);
  if (is_wait(one)) follow_wait(work, at, barrier, value);
}

}  // namespace carve::rewriter
