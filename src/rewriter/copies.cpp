#include "copies.hpp"

#include "accesses.hpp"

namespace carve::rewriter {
namespace {

using detail::join;
using ptx::spell;
using ptx::statement;
using ending = detail::catalog::ending;

std::string name_of(const statement& one) {
  if (!one.has(".bulk")) return join(one.opcode, ".async");
  if (!one.has(".global")) return "copy to a peer";
  return join(one.has(".tensor") ? "tensor " : "bulk ", one.has(".bulk_group") ? "store" : "load");
}

ending ending_of(const statement& one) {
  if (one.has(".bulk_group")) return ending::bulk_group;
  return one.opcode == "cp" && !one.has(".bulk") ? ending::copy_group : ending::phase;
}

class copy_writer {
 public:
  copy_writer(const workpiece& work, int at)
      : work_(work),
        out_(work.out),
        at_(at),
        one_(work.function.body[at]),
        op_(work.function.steps[at].op),
        site_(work.site_of(at, name_of(one_), ending_of(one_))) {}

  void write() {
    check_space(work_, at_, op_.address, site_);
    if (one_.opcode != "cp") return async_store();
    if (!one_.has(".bulk")) return cp_async();
    if (one_.has(".bulk_group")) return bulk_store();
    if (one_.has(".global")) return bulk_load();
    bulk_send();
  }

 private:
  [[nodiscard]] bool follows_release() const {
    const flow& function = work_.function;
    const int before = function.operation_before(at_);
    if (before == nothing) return false;
    const statement& other = function.body[before];
    const bool arrives =
        other.opcode == "mbarrier" && other.has(".arrive") && other.has(".expect_tx");
    const bool loads = other.opcode == "cp" && other.has(".tensor") && !other.has(".bulk_group") &&
                       function.steps[before].op.does == action::copy;
    return other.guard.empty() && (arrives || loads);
  }

  // Sets the shared address. Returns the arguments that each hook starts with.
  std::string start() {
    std::uint32_t how = site_;
    if (op_.in != space::shared) how |= checker::may_be_far;
    if (one_.opcode == "red" || one_.has(".reduce")) how |= checker::reduces;
    if (one_.has(".tensor")) how |= checker::is_tensor;
    if (follows_release()) how |= checker::follows_release;
    out_.begin(at_);
    out_.locate_operand(at_, op_.address, "%carve_address", true);
    return join(how, ", %carve_address, ", out_.bounds(at_));
  }

  // Sets the global address, and checks its range where that is known.
  void set_global(std::size_t operand, const std::string& bytes) {
    out_.locate_global(at_, operand);
    const origin from = work_.traced.of_address(at_, operand);
    if (one_.has(".tensor") || from.is != origin::form::elsewhere || from.array == nothing) return;
    const array& within = work_.function.variables[from.array].named;
    if (within.is_dynamic) return;
    out_.line("mov.u64 %carve_wide, ", within.name);
    out_.line("sub.s64 %carve_wide, %carve_global, %carve_wide");
    out_.call("carve_check_global",
              work_.catalog.site(work_.places[at_], name_of(one_), within, ending_of(one_)),
              "%carve_wide", bytes, within.bytes);
  }

  [[nodiscard]] std::string bulk_bytes() const {
    return one_.has(".tensor") ? "0" : out_.number(one_.operand(2));
  }

  // A register or a number.
  std::string source_bytes() {
    const std::size_t policies = one_.has(".L2::cache_hint") ? 1 : 0;
    if (one_.operands.size() < 4 + policies) return join(op_.bytes());
    const ptx::tokens given = one_.operands[3];
    const int id = work_.function.variable_in(given.last(1));
    if (id == nothing || work_.function.variables[id].bits != 0) return out_.number(given);
    out_.line("selp.u32 %carve_b, 0, ", op_.bytes(), ", ", spell(given));  // it says to ignore it
    return "%carve_b";
  }

  void cp_async() {
    const std::string shared = start();
    const std::string taken = source_bytes();
    set_global(1, taken);
    out_.call("carve_cp_async", shared, op_.bytes(), "%carve_global", taken);
  }

  void async_store() {
    check_space(work_, at_, 2, site_);
    const std::string shared = start();
    out_.locate_operand(at_, 2, "%carve_flag", true);
    out_.call("carve_async_store", shared, op_.bytes(), "%carve_flag");
  }

  void bulk_store() {
    const std::string shared = start();
    set_global(0, bulk_bytes());
    out_.call("carve_bulk_store", shared, bulk_bytes(), "%carve_global");
  }

  void bulk_load() {
    const std::size_t barrier = one_.has(".tensor") ? 2 : 3;
    check_space(work_, at_, barrier, site_);
    const std::string shared = start();
    set_global(1, bulk_bytes());
    out_.locate_operand(at_, barrier, "%carve_flag");
    if (!one_.has(".multicast::cluster")) {
      return out_.call(one_.has(".tensor") ? "carve_tensor_load" : "carve_bulk_load", shared,
                       bulk_bytes(), "%carve_global", "%carve_flag");
    }
    out_.line("cvt.u32.u16 %carve_a, ", spell(one_.operand(barrier + 1)));
    out_.call("carve_multicast", shared, bulk_bytes(), "%carve_global", "%carve_flag", "%carve_a");
  }

  void bulk_send() {
    check_space(work_, at_, 1, site_);
    check_space(work_, at_, 3, site_);
    const std::string shared = start();
    out_.locate_operand(at_, 1, "%carve_a");
    out_.locate_operand(at_, 3, "%carve_flag");
    out_.call("carve_bulk_send", shared, bulk_bytes(), "%carve_a", "%carve_flag");
  }

  const workpiece& work_;
  emitter& out_;
  int at_;
  const statement& one_;
  const operation& op_;
  std::uint32_t site_;
};

}  // namespace

void check_copy(const workpiece& work, int at) { copy_writer(work, at).write(); }

void rewrite_group(const workpiece& work, int at) {
  const statement& one = work.function.body[at];
  work.out.text += ptx::write(one);
  if (!work.is_beside_copies()) return;
  const bool commits = !one.has(".wait_group");
  const bool waits = !one.has(".commit_group");
  const auto pending = [&] {
    return one.operands.empty() ? "0" : work.out.number(one.operands[0]);
  };
  if (one.opcode != "wgmma") {
    const bool is_bulk = one.has(".bulk");
    if (commits) work.hook(at, is_bulk ? "carve_commit_stores" : "carve_commit_copies");
    if (waits)
      work.hook(at, is_bulk ? "carve_wait_for_stores" : "carve_wait_for_copies", pending());
  } else if (commits) {
    work.hook(at, "carve_commit_products");
  } else {
    // The whole warp is here, and kernels rely on it: one lane then frees a stage that all have
    // read.
    work.hook(at, "carve_warp_barrier", whole_warp);
    work.hook(at, "carve_wait_for_products", pending());
  }
}

}  // namespace carve::rewriter
