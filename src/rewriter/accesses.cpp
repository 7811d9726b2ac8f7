#include "accesses.hpp"

#include "idioms.hpp"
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

template <class Value>
auto values_at(const std::multimap<int, Value>& all, int key) {
  return std::ranges::subrange(all.lower_bound(key), all.upper_bound(key)) | std::views::values;
}

}  // namespace

footprint covering(int bytes, bool uses) {
  footprint all{};
  all.log_bytes = std::countr_zero(static_cast<unsigned>(bytes));
  all.live = static_cast<std::uint32_t>(low_bits(bytes));
  all.used = uses ? all.live : 0;
  return all;
}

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
  if (!work.is_beside_copies()) return;
  const std::map<int, std::uint64_t> kinds = kinds_for_runs();
  runs_ = std::make_unique<run_table>(function_, work.traced, kinds);
  if (has_only_bulk_copies(work)) lists_.emplace(work, sites_for_lists(kinds));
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

void access_writer::check(int at, const footprint& covers, std::string_view offset) const {
  out_.locate(at, offset);
  const std::string arguments = describe(at, covers);
  if (work_.is_beside_copies()) return check_beside_copies(at, covers, arguments);
  if (may_race(at))
    return out_.call(is_word(at, covers) ? "carve_access_word" : "carve_access", arguments);
  if (work_.has_sure_shadow) skip_if_written(work_, at, covers.bytes());
  out_.call("carve_access_alone", arguments);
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
  const bool reads_flag = is_flag && !here.results.empty();
  const bool polls = reads_flag && work_.may_have(detail::catalog::has_peers) &&
                     work_.traced.may_touch_shared(at) && may_be_awaited(function_, at);
  if (polls) out_.locate_operand(at, here.op.address, "%carve_address", true);
  out_.text += ptx::write(function_.body[at]);
  if (reads_flag) out_.call("carve_read_flag", "%carve_flag", +here.op.acquires);
  if (polls) out_.call("carve_poll", "%carve_address");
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

}  // namespace carve::rewriter
