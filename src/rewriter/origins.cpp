#include "origins.hpp"

namespace carve::rewriter {
namespace {

using form = origin::form;

constexpr origin unknown{form::unknown};
constexpr origin number{form::number};

// Of a register that may hold either.
origin either(const origin& one, const origin& other) {
  if (one.is == form::unset) return other;
  if (other.is == form::unset) return one;
  if (one.is != other.is) return unknown;
  return {one.is, one.array == other.array ? one.array : nothing,
          one.is_constant && other.is_constant};
}

origin sum(const origin& one, const origin& other) {
  if (one.is == form::unset || other.is == form::unset) return {};
  if (one.is != form::number && other.is != form::number) return unknown;
  origin moved = one.is == form::number ? other : one;
  moved.is_constant = one.is_constant && other.is_constant;
  return moved;
}

// After arithmetic that an address does not survive, though it may come back.
origin scrambled(const origin& one) { return one.is <= form::number ? origin{one.is} : unknown; }

}  // namespace

origins::origins(const flow& function) : function_(function), known_(function.variables.size()) {
  for (std::size_t id = 0; id < known_.size(); ++id) {
    const variable& each = function.variables[id];
    if (each.is_array()) {
      known_[id] = {each.named.is_global ? form::elsewhere : form::shared,
                    each.named.is_nameable ? static_cast<int>(id) : nothing, true};
    } else if (each.definitions.empty()) {
      known_[id] = number;
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (int at = 0; at < function.size(); ++at) {
      if (function.steps[at].results.empty()) continue;
      const origin made = result(at);
      for (const int id : function.steps[at].results) {
        origin joined = either(known_[id], made);
        joined.is_constant = joined.is_constant && function.only_definition(id) != nothing;
        changed = changed || joined != known_[id];
        known_[id] = joined;
      }
    }
  }
}

origin origins::of(int at, std::size_t operand) const {
  const ptx::tokens run = function_.body[at].operand(operand);
  if (ptx::integer(run)) return {form::number, nothing, true};
  const bool is_displaced = run.size() > 2 && ptx::integer(run.subspan(1));
  const int id = function_.variable_in(is_displaced ? run.first(1) : run);
  if (id != nothing) return known_[id];
  origin parts = number;
  for (const ptx::token& each : run) {
    const int part = function_.variable_in({&each, 1});
    if (part != nothing) parts = sum(parts, scrambled(known_[part]));
  }
  return parts;
}

// A generic address that may be a peer's keeps its array, but has no known form.
origin origins::converted(int at) const {
  const ptx::statement& one = function_.body[at];
  const origin from = of(at, 1);
  const bool is_far = one.has(".shared::cluster");
  if (from.is == form::unset) return from;
  if (one.opcode == "cvta" && !is_far && !one.has(".shared") && !one.has(".shared::cta"))
    return {form::elsewhere, from.is == form::elsewhere ? from.array : nothing};
  const int array = from.is == form::elsewhere ? nothing : from.array;
  if (one.opcode == "mapa") return {is_far ? form::shared : form::unknown, array};
  if (one.has(".to")) return {form::shared, array, from.is_constant};
  return {is_far ? form::unknown : form::generic, array, from.is_constant && !is_far};
}

origin origins::result(int at) const {
  const ptx::statement& one = function_.body[at];
  const std::string_view opcode = one.opcode;
  if (function_.steps[at].op.does != action::none || opcode == "ld" || opcode == "setp")
    return number;
  if (function_.steps[at].results.size() == 1) {
    if (opcode == "mov" || opcode == "cvt") return of(at, 1);
    if (opcode == "selp") return sum(either(of(at, 1), of(at, 2)), number);
    if (opcode == "add" || opcode == "or" || opcode == "xor") return sum(of(at, 1), of(at, 2));
    if (opcode == "sub") return sum(of(at, 1), scrambled(of(at, 2)));
    if (opcode == "mad") return sum(sum(scrambled(of(at, 1)), scrambled(of(at, 2))), of(at, 3));
    if (opcode == "rem") return number;
    if (opcode == "cvta" || opcode == "mapa") return converted(at);
    if (const auto mask = opcode == "and" ? ptx::integer(one.operand(2)) : std::nullopt) {
      if ((*mask & 0x80000000) != 0) return of(at, 1);  // it rounds down
      return *mask < 1024 ? number : scrambled(of(at, 1));
    }
  }
  origin all = number;
  for (const int id : function_.steps[at].inputs) all = sum(all, scrambled(known_[id]));
  return all;
}

origin origins::of_address(int at, std::size_t operand) const {
  const int id = function_.base_variable(at, operand);
  return id == nothing ? number : known_[id];
}

origin origins::of_access(int at) const {
  const origin from = of_address(at, function_.steps[at].op.address);
  return from.is == form::elsewhere ? origin{form::elsewhere} : from;
}

bool origins::may_touch_shared(int at) const {
  const operation& op = function_.steps[at].op;
  if (!op.touches_memory() || op.in == space::global) return false;
  return op.names_shared_space() ||
         (function_.base_variable(at) != nothing && of_access(at).is != form::elsewhere);
}

bool origins::may_touch_peer(int at) const {
  const operation& op = function_.steps[at].op;
  return op.does == action::access && may_touch_shared(at) && op.in != space::shared &&
         (op.in == space::cluster ||
          (of_access(at).is != form::generic &&
           !function_.variables[function_.base_variable(at)].is_array()));
}

}  // namespace carve::rewriter
