#include "instrument.hpp"

#include "accesses.hpp"
#include "copies.hpp"
#include "detours.hpp"
#include "idioms.hpp"
#include "mbarriers.hpp"
#include "products.hpp"
#include "synchronisation.hpp"
#include "unchecked_body.hpp"

#include <algorithm>

namespace carve::rewriter {
namespace {

using detail::catalog;
using detail::join;
using ptx::spell;
using ptx::statement;

bool is_atomic_function(std::string_view name) {
  return name.find("tomic") != std::string_view::npos;
}

void add_once(std::vector<std::string>& list, const std::string& name) {
  if (std::ranges::count(list, name) == 0) list.push_back(name);
}

// Whether the lanes of a warp may need a clock each.
bool sets_lanes_apart(const statement& one, const operation& op) {
  if (op.does == action::call) return !is_builtin(callee(one)) && !is_failure(callee(one));
  if (op.does == action::block_barrier) return one.opcode != "bar" && !one.has(".aligned");
  return op.does == action::warp_barrier || op.does == action::matrix ||
         op.does == action::fragment;
}

void survey(const flow& function, const origins& traced, catalog::function& known) {
  if (std::ranges::any_of(function.variables, &variable::is_shared_array))
    known.traits |= catalog::uses_shared;
  for (int at = 0; at < function.size(); ++at) {
    const statement& one = function.body[at];
    const operation& op = function.steps[at].op;
    known.traits |= op.traits & (function.steps[at].is_private ? catalog::uses_shared : ~0U);
    if (traced.may_touch_shared(at) && op.bytes() < 16) known.traits |= catalog::has_narrow;
    if (traced.may_touch_peer(at)) known.traits |= catalog::may_visit;
    if (sets_lanes_apart(one, op)) known.traits |= catalog::has_ticks;
    if (op.does == action::access && !op.names_shared_space() &&
        (checker::is_atomic(op.kind) || one.has(".volatile"))) {
      known.traits |= catalog::may_meet_grid;
    }
    if (op.does == action::unmodelled) add_once(known.unmodelled, family(one));
    if (op.does == action::call && callee(one) == "carve_add_buffer")
      known.traits |= catalog::has_arena;
    if (op.does != action::call || is_builtin(callee(one)) || is_failure(callee(one))) continue;
    if (function.operand_variable(at, one.operands[0][0] == "(" ? 1 : 0) != nothing) {
      known.traits |= catalog::calls_indirectly;
    } else {
      add_once(known.callees, std::string(callee(one)));
    }
  }
}

void enter_kernel(const workpiece& work, const module_context& context, std::uint32_t ordinal) {
  const bool reserves = context.has_reserved_memory;
  work.out.line("mov.u32 %carve_begin, ", context.dynamic_array);
  work.out.line("mov.u32 %carve_a, ", reserves ? "%reserved_smem_offset_begin" : "0");
  work.out.line("mov.u32 %carve_b, ", reserves ? "%reserved_smem_offset_end" : "0");
  work.out.line("mov.u32 %carve_flag, ", reserves ? "%reserved_smem_offset_1" : "0");
  const auto first = std::ranges::find_if_not(work.places, &place::empty);
  const std::uint32_t site = work.catalog.site(first == work.places.end() ? place{} : *first, "");
  work.out.call_for("%carve_block",
                    work.may_have(catalog::has_peers) ? "carve_enter_cluster" : "carve_enter",
                    join(ordinal, ", ", site, ", %carve_begin, %carve_a, %carve_b, %carve_flag"));
}

class body_writer {
 public:
  body_writer(const workpiece& work, const access_writer& accesses, bool has_shadow)
      : work_(work),
        function_(work.function),
        out_(work.out),
        accesses_(accesses),
        has_shadow_(has_shadow),
        first_wait_(first_wait(function_)) {
    if (work.has_sure_shadow && work.may_have(catalog::has_bulk))
      detours_ = find_detours(function_);
  }

  void write(int at) {
    const statement& one = function_.body[at];
    const step& here = function_.steps[at];
    const action does = here.is_private ? action::none : here.op.does;
    mind_detours(at);
    if (does == action::warp_barrier || does == action::warp_exchange) check_mask(work_, at);
    if (does == action::call) follows_failure_ = is_failure(callee(one));
    if (one.is == statement::form::label) follows_failure_ = false;
    if (one.is == statement::form::open_scope) scope_start_ = out_.text.size();
    if (has_shadow_) {
      accesses_.check_late_reads(at);
      keep_fusion(at);
    }
    if (!function_.is_dropped(at)) write_checked(at, has_shadow_ ? does : action::none);
    calls_by_.push_back(out_.calls());
  }

 private:
  void write_checked(int at, action does) {
    const statement& one = function_.body[at];
    switch (does) {
      case action::access:
        return accesses_.rewrite_access(at);
      case action::matrix:
      case action::fragment:
        return accesses_.rewrite_collective(at);
      case action::block_barrier:
        if (work_.may_have(catalog::has_mbarriers) && at < first_wait_) trust_inits(work_, at);
        return rewrite_block_barrier(work_, at);
      case action::named_barrier:
        return rewrite_named_barrier(work_, at);
      case action::cluster_barrier:
        return rewrite_cluster_barrier(work_, at);
      case action::mbarrier:
        return rewrite_mbarrier(work_, at);
      case action::copy:
        check_copy(work_, at);
        break;
      case action::product:
        if (at > last_checked_product_) last_checked_product_ = check_products(work_, at);
        break;
      case action::group:
        return rewrite_group(work_, at);
      case action::proxy_fence:
        if (work_.is_beside_copies()) work_.hook(at, "carve_proxy_fence");
        break;
      case action::active_mask:
        return rewrite_active_mask(work_, at);
      case action::warp_barrier:
        work_.hook(at, "carve_warp_barrier", spell(one.operand(0)));
        break;
      case action::warp_exchange:
        out_.begin(at);
        out_.call_for("", "carve_converge", spell(one.operands.back()));
        break;
      case action::call:
        note_atomic_call(at);
        break;
      case action::fence:
        work_.hook(at, "carve_fence");
        break;
      case action::finish:
        if ((work_.barriers != nullptr || one.opcode == "exit") && !follows_failure_)
          work_.hook(at, work_.is_beside_copies() ? "carve_leave_beside_copies" : "carve_leave");
        break;
      default:
        break;
    }
    out_.text += ptx::write(one);
  }

  void mind_detours(int at) {
    // After bar.warp.sync the pieces would part again. Before an aligned instruction they merge,
    // and this one, which must seem to have a use, gives 0.
    if (at == detour_end_) {
      out_.line(
          "mov.u32 %carve_a, 0;\n@%carve_whole movmatrix.sync.aligned.m8n8.trans.b16 %carve_a, "
          "%carve_a");
      out_.line("setp.ne.u32 %carve_test, %carve_a, 0;\n@%carve_test pmevent 0");
    }
    const auto detour = detours_.find(at);
    if (detour == detours_.end()) return;
    detour_end_ = detour->second;
    out_.line("activemask.b32 %carve_a;\nsetp.eq.u32 %carve_whole, %carve_a, ", whole_warp);
  }

  // Nothing may stand between a call and the stores of its arguments.
  void note_atomic_call(int at) {
    const statement& one = function_.body[at];
    if (one.scope == 0 || !one.guard.empty()) return;  // no call of the compiler's
    if (!is_atomic_function(callee(one)) || (work_.is_atomic_function && !work_.is_users(at)))
      return;
    const std::string call_so_far = out_.text.substr(scope_start_);
    out_.text.resize(scope_start_);
    work_.hook(at, "carve_call_atomic", work_.catalog.site(work_.places[at], "atomic operation"));
    out_.text += call_so_far;
  }

  [[nodiscard]] bool may_fuse(int at, std::string_view opcode) const {
    const statement& one = function_.body[at];
    return one.opcode == opcode && one.scope == 0 && !one.has(".rn") &&
           (one.has(".f32") || one.has(".f64"));
  }

  // ptxas fuses a product with its sum only if no call is between them, and fusing changes the
  // result. So the product is made again.
  void keep_fusion(int sum) {
    const auto is_sum = [&](int at) { return may_fuse(at, "add") || may_fuse(at, "sub"); };
    const auto is_fixed = [&](int id) { return function_.only_definition(id) != nothing; };
    if (!is_sum(sum)) return;
    for (const int id : function_.steps[sum].inputs) {
      const int product = function_.only_definition(id);
      if (product == nothing || product >= sum || !may_fuse(product, "mul") ||
          function_.steps[product].run != function_.steps[sum].run) {
        continue;
      }
      if (calls_by_[product] != out_.calls() &&
          std::ranges::all_of(function_.variables[id].uses, is_sum) &&
          std::ranges::all_of(function_.steps[product].inputs, is_fixed)) {
        out_.text += ptx::write(function_.body[product]);
      }
    }
  }

  const workpiece& work_;
  const flow& function_;
  emitter& out_;
  const access_writer& accesses_;
  bool has_shadow_;
  int first_wait_;
  bool follows_failure_ = false;
  std::map<int, int> detours_;
  int detour_end_ = nothing;
  int last_checked_product_ = nothing;
  std::size_t scope_start_ = 0;  // in the new text
  std::vector<int> calls_by_;    // the end of each statement
};

}  // namespace

std::optional<std::string> instrument(const ptx::item& original, module_context& context) {
  const std::uint32_t ordinal = context.catalog.begin_function(original.name);
  if (is_failure(original.name)) return {};
  const bool is_kernel = original.is_kernel();
  flow function(original, context.arrays);
  const origins traced(function);
  const std::vector<place> places =
      places_of(original, [&](const location& at) { return context.catalog.is_users(at); });
  mark_atomic_idioms(function, traced, places);
  std::optional<intervals> barriers;
  if (is_kernel) barriers.emplace(function, traced, places);

  catalog::function& known = context.catalog.function();
  survey(function, traced, known);
  const bool is_open =
      !is_kernel || !known.callees.empty() || (known.traits & catalog::calls_indirectly) != 0;
  const bool has_shadow = is_open || (known.traits & catalog::uses_shared) != 0;
  const std::uint32_t nearby =
      known.traits | (is_open ? context.traits | catalog::has_narrow | catalog::has_arena : 0);
  const bool has_twin = is_kernel && !context.is_debug &&
                        (known.traits & catalog::uses_shared) != 0 && can_copy_body(original);

  emitter out(function, traced, is_kernel, context.hooks);
  const workpiece work{function,
                       traced,
                       places,
                       barriers ? &*barriers : nullptr,
                       context.catalog,
                       out,
                       is_atomic_function(original.name),
                       nearby,
                       has_twin};
  const access_writer accesses(work);
  out.text = join(emitter::registers, accesses.registers());
  if (work.may_have(catalog::has_mbarriers)) prepare_waits(work);
  if (is_kernel && has_shadow) enter_kernel(work, context, ordinal);
  if (!is_kernel) out.line("mov.u64 %carve_block, ", checker::shadow_unknown);
  if (!has_shadow) out.line("mov.u64 %carve_block, ", checker::shadow_absent);
  if (has_twin) {
    out.line("setp.eq.u64 %carve_test, %carve_block, ", checker::shadow_absent);
    out.line("@%carve_test bra.uni $carve_unchecked");
    out.line(
        "mov.u32 %carve_a, %tid.z;\nmov.u32 %carve_b, %ntid.y;\nmov.u32 %carve_thread, %tid.y");
    out.line("mad.lo.u32 %carve_a, %carve_a, %carve_b, %carve_thread");
    out.line("mov.u32 %carve_b, %ntid.x;\nmov.u32 %carve_thread, %tid.x");
    out.line("mad.lo.u32 %carve_thread, %carve_a, %carve_b, %carve_thread");
  }
  body_writer body(work, accesses, has_shadow);
  for (int at = 0; at < function.size(); ++at) body.write(at);
  if (has_twin) out.text += join("exit;\n$carve_unchecked:\n", unchecked_body(function));
  if (out.calls() == 0 && std::ranges::none_of(function.steps, &step::is_private)) return {};
  return std::move(out.text);
}

}  // namespace carve::rewriter
