#include "accesses.hpp"

#include <shadow.hpp>

#include <algorithm>
#include <bit>
#include <ranges>

namespace carve::rewriter {
namespace {

using checker::footprint;
using detail::join;
using ptx::spell;
using ptx::statement;

footprint covering(int bytes, bool uses) {
  footprint all{};
  all.log_bytes = std::countr_zero(static_cast<unsigned>(bytes));
  all.live = static_cast<std::uint32_t>(low_bits(bytes));
  all.used = uses ? all.live : 0;
  return all;
}

template <class Value>
auto values_at(const std::multimap<int, Value>& all, int key) {
  return std::ranges::subrange(all.lower_bound(key), all.upper_bound(key)) | std::views::values;
}

}  // namespace

// A generic address works as a shared one on sm_90, so only its history shows the mistake.
void check_space(const workpiece& work, int at, std::size_t operand, std::uint32_t site) {
  const flow& function = work.function;
  const int base = function.base_variable(at, operand);
  if (!function.steps[at].op.names_shared_space() || base == nothing) return;
  const origin::form from = work.traced.of_address(at, operand).is;
  const bool is_generic = from == origin::form::generic;
  if (!is_generic && (function.variables[base].bits != 64 || from == origin::form::shared)) return;
  work.out.begin(at);
  if (!is_generic) {
    work.out.line("isspacep.shared %carve_test, ",
                  address_of(function.body[at], operand).base->text);
    work.out.only_if("%carve_test");
  }
  work.out.locate_operand(at, operand, "%carve_address");
  work.out.call("carve_refuse", +checker::sighting::generic_as_shared, site, "%carve_address");
}

access_writer::access_writer(const workpiece& work, bool follows_flags)
    : work_(work), function_(work.function), out_(work.out), follows_flags_(follows_flags) {
  const reads loads(function_, work.traced);
  for (int at = 0; at < function_.size(); ++at) {
    if (function_.body[at].opcode != "ld" || !work.traced.may_touch_shared(at)) continue;
    for (const read_check& each : loads.checks_of(at)) {
      const std::string due = each.uses.empty() ? "" : join("%carve_due", late_count_++);
      const planned_read& read = reads_.emplace(at, planned_read{each, due})->second;
      for (const real_use& use : read.check.uses) late_reads_.insert({use.at, {at, &read, &use}});
    }
  }
}

std::string access_writer::registers() const {
  return late_count_ == 0 ? "" : join(".reg .pred %carve_due<", late_count_, ">;\n");
}

bool access_writer::may_race(int at) const {
  return work_.barriers == nullptr || work_.barriers->may_race(at);
}

std::uint32_t access_writer::site_of(int at) const {
  static constexpr const char* names[] = {"read", "write", "atomic read", "atomic write"};
  return work_.site_of(at, names[function_.steps[at].op.kind]);
}

// The arguments of an access's hook, once the address is set.
std::string access_writer::describe(int at, footprint covers) const {
  covers.site = site_of(at);
  covers.kind = function_.steps[at].op.kind;
  covers.at_caller = work_.is_atomic_function && !work_.is_users(at) ? 1 : 0;
  return join("%carve_address, ", covers.packed(), "U, ", out_.bounds(at));
}

void access_writer::check(int at, const footprint& covers, std::string_view offset) const {
  out_.locate(at, offset);
  const std::string arguments = describe(at, covers);
  if (work_.is_beside_copies()) {
    out_.line("mov.u32 %carve_b, ", +checker::read_is_unusual);
    if (work_.has_sure_shadow && function_.steps[at].op.kind == checker::read)
      try_quickly(at, covers);
    return out_.call("carve_access_beside_copies", arguments, +may_race(at), "%carve_b");
  }
  if (may_race(at)) return out_.call("carve_access", arguments);
  if (work_.has_sure_shadow) skip_if_written(at, covers);
  out_.call("carve_access_alone", arguments);
}

// Sets %carve_test if the access is misaligned, or not wholly in the array whose bounds are set.
void access_writer::test_bounds(int at, std::uint32_t bytes) const {
  out_.line("and.b32 %carve_a, %carve_address, ", bytes - 1,
            ";\nsetp.ne.u32 %carve_test, %carve_a, 0");
  const int id = work_.traced.of_access(at).array;
  if (id == nothing) return;
  const array& within = function_.variables[id].named;
  out_.line("sub.s32 %carve_flag, ", within.is_dynamic ? "%carve_extent" : join(within.bytes), ", ",
            bytes - 1);
  out_.line("max.s32 %carve_flag, %carve_flag, 0;\nsub.u32 %carve_a, %carve_address, %carve_begin");
  out_.line("setp.ge.or.u32 %carve_test, %carve_a, %carve_flag, %carve_test");
}

// Leaves a verdict in %carve_b, and narrows to where there is more to do.
void access_writer::try_quickly(int at, const footprint& covers) const {
  const checker::mark blank = checker::mark::blank(site_of(at), covers.live, checker::mark::plain);
  if (blank.bytes() != covers.live) return;
  test_bounds(at, covers.bytes());
  out_.line("not.pred %carve_test, %carve_test");
  if (out_.is_conditional()) out_.line("and.pred %carve_test, %carve_test, %carve_on");
  out_.call_if("%carve_test", "%carve_b", "carve_read_quickly",
               join(out_.handle(), ", %carve_thread, %carve_address, ", blank.who, ", ", blank.when,
                    ", ", covers.bytes(), ", ", +may_race(at)));
  out_.line("setp.ne.u32 %carve_test, %carve_b, ", +checker::read_is_done);
  out_.only_if("%carve_test");
}

// The commonest case needs no call: the access is in its array, and known to be written.
void access_writer::skip_if_written(int at, const footprint& covers) const {
  if (work_.traced.of_access(at).array == nothing) return;
  const std::uint32_t bytes = covers.bytes();
  test_bounds(at, bytes);
  out_.line("shr.u32 %carve_a, %carve_address, 5;\nand.b32 %carve_a, %carve_a, ",
            sizeof(checker::shadow::written_words) - 4);
  out_.line("cvt.u64.u32 %carve_wide, %carve_a;\nadd.s64 %carve_wide, %carve_wide, %carve_block");
  out_.line("ld.global.u32 %carve_a, [%carve_wide+", offsetof(checker::shadow, written_words), "]");
  out_.line("shr.u32 %carve_b, %carve_address, 2;\nshf.r.wrap.b32 %carve_a, %carve_a, 0, %carve_b");
  out_.line("not.b32 %carve_a, %carve_a;\nand.b32 %carve_a, %carve_a, ", low_bits((bytes + 3) / 4));
  out_.line("setp.ne.or.u32 %carve_test, %carve_a, 0, %carve_test");
  out_.only_if("%carve_test");
}

void access_writer::check_abroad(int at) const {
  const operation& op = function_.steps[at].op;
  footprint covers = covering(op.bytes(), op.reads);
  if (function_.body[at].opcode == "ld") {
    const auto read = reads_.find(at);
    if (read == reads_.end()) return;
    covers = read->second.check.covers;
  }
  out_.begin(at);
  out_.locate_abroad(at);
  const std::string arguments = describe(at, covers);
  set_value(at);
  out_.call("carve_visit", arguments, "carve_value");
  out_.text += "}\n";
}

void access_writer::rewrite_access(int at) const {
  const step& here = function_.steps[at];
  if (work_.traced.may_touch_shared(at)) {
    check_space(work_, at, here.op.address, site_of(at));
    if (work_.among == company::cluster && work_.traced.may_touch_peer(at)) check_abroad(at);
    if (here.op.kind == checker::write) return replace_store(at);
    if (function_.body[at].opcode == "ld") {
      check_load(at);
    } else {
      out_.begin(at);
      check(at, covering(here.op.bytes(), here.op.reads));
    }
  }
  const bool is_flag = follows_flags_ && checker::is_atomic(here.op.kind);
  if (is_flag) {
    out_.begin(at);
    out_.name_flag(at);
    if (checker::writes(here.op.kind))
      out_.call("carve_write_flag", "%carve_flag", +here.op.releases);
  }
  out_.text += ptx::write(function_.body[at]);
  if (is_flag && !here.results.empty())
    out_.call("carve_read_flag", "%carve_flag", +here.op.acquires);
}

void access_writer::check_load(int at) const {
  for (const planned_read& read : values_at(reads_, at)) {
    if (read.due.empty()) {
      out_.begin(at);
      check(at, read.check.covers);
    } else {
      out_.line("setp.eq.u32 ", read.due, ", 0, 0");
    }
  }
}

void access_writer::check_late_reads(int at) const {
  for (const auto& [load, read, use] : values_at(late_reads_, at)) {
    out_.begin(load);
    out_.only_if(read->due);
    for (const condition& each : use->conditions) out_.only_if(each.predicate->text, each.value);
    out_.line("xor.pred ", read->due, ", ", read->due, ", %carve_on");
    check(load, read->check.covers);
  }
}

// Opens a scope with the parameter carve_value. A store fills it by the same instruction.
void access_writer::set_value(int at) const {
  const statement& one = function_.body[at];
  const operation& op = function_.steps[at].op;
  out_.text += "{\n.param .align 16 .b8 carve_value[16];\n";
  if (op.kind != checker::write) return;
  const std::string value = spell(one.operand(1));
  if (op.element_bytes == 16) {
    out_.line(".reg .b64 %carve_low, %carve_high;\nmov.b128 {%carve_low, %carve_high}, ", value);
    out_.line("st.param.v2.b64 [carve_value], {%carve_low, %carve_high}");
  } else {
    const auto type = std::ranges::find_if(
        one.modifiers, [](const ptx::token& each) { return type_bits(each.text) != 0; });
    out_.line("st.param", op.elements == 1 ? "" : join(".v", op.elements), type->text,
              " [carve_value], ", value);
  }
}

// The checker does the store.
void access_writer::replace_store(int at) const {
  statement one = function_.body[at];
  const operation& op = function_.steps[at].op;
  out_.begin(at);
  out_.locate(at);
  const std::string arguments = describe(at, covering(op.bytes(), false));
  set_value(at);
  out_.call("carve_store", arguments, "carve_value");
  out_.text += "}\n";
  if (work_.is_beside_copies()) out_.call("carve_watch_store", arguments);
  if (op.in == space::shared || !out_.is_conditional()) return;

  // The instruction stays, for addresses that are not shared.
  out_.line("not.pred %carve_runs, %carve_on");
  out_.begin(at);
  out_.only_if("%carve_runs");
  one.guard = {};
  out_.text += join("@%carve_on ", ptx::write(one));
}

// The warp acts as one, so its own lanes cannot race with it. Each lane checks some 16 bytes.
void access_writer::rewrite_collective(int at) const {
  const statement& one = function_.body[at];
  if (work_.traced.may_touch_shared(at)) {
    const bool meets_others = may_race(at) || work_.is_beside_copies();
    check_space(work_, at, function_.steps[at].op.address, site_of(at));
    if (meets_others) work_.hook(at, "carve_warp_barrier", whole_warp);
    if (function_.steps[at].op.does == action::matrix) {
      out_.line("mov.u32 %carve_a, %laneid");
      check_piece(at, one.has(".x4") ? 32 : one.has(".x2") ? 16 : 8, 16, {});
    } else {
      check_fragment(at);
    }
    if (meets_others) work_.hook(at, "carve_warp_barrier", whole_warp);
  }
  out_.text += ptx::write(one);
}

void access_writer::check_fragment(int at) const {
  const statement& one = function_.body[at];
  const auto [rows, columns, bits] = shape_of(one);
  const int row_bytes = columns * bits / 8;
  const int bytes = std::min(row_bytes, 16);
  const int pieces_per_row = row_bytes / bytes;
  const std::string stride = one.operands.size() > 2 ? spell(one.operands[2]) : join(columns);
  for (int first = 0; first < rows * pieces_per_row; first += 32) {
    out_.line("mov.u32 %carve_a, %laneid;\nadd.u32 %carve_a, %carve_a, ", first);
    out_.line("mov.u32 %carve_b, ", stride, ";\nmul.lo.s32 %carve_b, %carve_b, ", bits);
    out_.line("shr.s32 %carve_b, %carve_b, 3;\ndiv.u32 %carve_flag, %carve_a, ", pieces_per_row);
    out_.line("mul.lo.s32 %carve_b, %carve_b, %carve_flag");
    out_.line("rem.u32 %carve_flag, %carve_a, ", pieces_per_row);
    out_.line("mad.lo.s32 %carve_b, %carve_flag, ", bytes, ", %carve_b");
    check_piece(at, rows * pieces_per_row, bytes, "%carve_b");
  }
}

// The piece's number is in %carve_a.
void access_writer::check_piece(int at, int pieces, int bytes, std::string_view offset) const {
  out_.begin(at);
  out_.line("setp.lt.u32 %carve_test, %carve_a, ", pieces);
  out_.only_if("%carve_test");
  check(at, covering(bytes, function_.steps[at].op.reads), offset);
}

}  // namespace carve::rewriter
