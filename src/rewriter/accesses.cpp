#include "accesses.hpp"

#include "shortcuts.hpp"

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

access_writer::access_writer(const workpiece& work)
    : work_(work), function_(work.function), out_(work.out) {
  const reads loads(function_, work.traced);
  for (int at = 0; at < function_.size(); ++at) {
    if (function_.body[at].opcode != "ld" || !work.traced.may_touch_shared(at)) continue;
    for (const read_check& each : loads.checks_of(at)) {
      const std::string due = each.uses.empty() ? "" : join("%carve_due", late_count_++);
      const planned_read& read = reads_.emplace(at, planned_read{each, due})->second;
      for (const real_use& use : read.check.uses) late_reads_.insert({use.at, {at, &read, &use}});
    }
  }
  if (work.is_beside_copies()) runs_.emplace(function_, work.traced, kinds_for_runs());
  if (has_only_bulk_copies(work)) lists_.emplace(work, sites_for_lists());
}

std::string access_writer::registers() const {
  return join(".reg .pred %carve_due<", late_count_ + 1, ">;\n", runs_ ? runs_->registers() : "",
              lists_ ? lists_->declarations() : "");
}

bool access_writer::may_race(int at) const {
  return work_.barriers == nullptr || work_.barriers->may_race(at);
}

std::uint32_t access_writer::site_of(int at) const {
  static constexpr const char* names[] = {"read", "write", "atomic read", "atomic write"};
  return work_.site_of(at, names[function_.steps[at].op.kind]);
}

bool access_writer::is_at_caller(int at) const {
  return work_.is_atomic_function && !work_.is_users(at);
}

bool access_writer::is_word(int at, const footprint& covers) const {
  return covers.is_word() && !is_at_caller(at);
}

// The arguments of an access's hook, once the address is set.
std::string access_writer::describe(int at, footprint covers) const {
  covers.site = site_of(at);
  covers.kind = function_.steps[at].op.kind;
  covers.at_caller = is_at_caller(at) ? 1 : 0;
  return join("%carve_address, ", covers.packed(), "U, ", out_.bounds(at));
}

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

std::map<int, std::uint32_t> access_writer::sites_for_lists() const {
  std::map<int, std::uint32_t> sites;
  for (const auto& [at, packed] : kinds_for_runs()) {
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

void access_writer::check(int at, const footprint& covers, std::string_view offset) const {
  out_.locate(at, offset);
  const std::string arguments = describe(at, covers);
  if (work_.is_beside_copies()) return check_beside_copies(at, covers, arguments);
  if (may_race(at))
    return out_.call(is_word(at, covers) ? "carve_access_word" : "carve_access", arguments);
  if (work_.has_sure_shadow) skip_if_written(work_, at, covers.bytes());
  out_.call("carve_access_alone", arguments);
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
    if (work_.may_have(detail::catalog::has_peers) && work_.traced.may_touch_peer(at))
      check_abroad(at);
    if (here.op.kind == checker::write) return replace_store(at);
    if (function_.body[at].opcode == "ld") {
      check_load(at);
    } else {
      out_.begin(at);
      check(at, covering(here.op.bytes(), here.op.reads));
    }
  }
  // Where there are handoffs, an atomic access in any space may be one.
  const bool is_flag =
      work_.may_have(detail::catalog::hands_off) && checker::is_atomic(here.op.kind);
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
    if (const std::string listed = lists_ ? lists_->check(at, may_race(at)) : ""; !listed.empty()) {
      check_listed(at, read.check.covers, listed);
    } else if (read.due.empty()) {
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
  out_.find_handle();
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
  const footprint covers = covering(op.bytes(), false);
  const std::string arguments = describe(at, covers);
  const bool is_in_run = runs_ && blank_for(at, covers);
  if (is_in_run && runs_->run_of(at).first == at) {
    out_.line("mov.u32 ", runs_->run_of(at).verdict, ", 0");
    start_run(runs_->run_of(at), covers);
  }
  const bool is_lean = is_in_run && op.bytes() == 4 && !out_.is_conditional();
  if (is_lean) {
    out_.line("mov.u32 %carve_done, 0;\nsetp.ne.u32 %carve_test, ", runs_->run_of(at).verdict,
              ", 0");
    set_value(at);
    out_.call_if(
        "%carve_test", "%carve_done", "carve_store_word_quickly",
        join(emitter::handle, ", %carve_thread, %carve_address, ", site_of(at), ", carve_value"));
    out_.line("}\nsetp.ne.u32 %carve_test, %carve_done, 0;\n@%carve_test bra $carve_stored", at);
  }
  set_value(at);
  out_.call(is_word(at, covers) ? "carve_store_word" : "carve_store", arguments, "carve_value");
  out_.text += "}\n";
  // The instruction stays, for addresses that are not shared.
  const bool stays = op.in != space::shared && out_.is_conditional();
  if (stays) out_.line("not.pred %carve_runs, %carve_on");
  if (work_.is_beside_copies()) watch_store(at, covers, arguments);
  if (is_lean) out_.text += join("$carve_stored", at, ":\n");
  if (!stays) return;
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
