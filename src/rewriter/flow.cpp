#include "flow.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace carve::rewriter {
namespace {

using ptx::statement;
using ptx::token_kind;
using ptx::tokens;

// What comes after the directives of a declaration, and the bits of each element.
std::pair<std::vector<tokens>, int> declarators(tokens declaration) {
  int bits = 0;
  int count = 1;
  while (declaration.size() > 1 && declaration[0].kind != token_kind::word) {
    bits = std::max(bits, type_bits(declaration[0].text));
    count *= declaration[0] == ".v2" ? 2 : declaration[0] == ".v4" ? 4 : 1;
    count = std::min(count, 4);
    declaration = declaration.subspan(1);
  }
  return {ptx::split(declaration.first(declaration.size() - 1)), bits * count};
}

bool has_result(const statement& one, const operation& op) {
  if (one.operands.empty() || one.operands[0][0] == "[") return false;
  switch (op.does) {
    case action::block_barrier:
    case action::named_barrier:
      return one.has(".red");
    case action::call:
      return one.operands[0][0] == "(";
    case action::warp_barrier:
    case action::branch:
      return false;
    default:
      return one.opcode != "nanosleep" && one.opcode != "stackrestore";
  }
}

}  // namespace

std::vector<array> arrays_of(tokens declaration) {
  const auto [names, bits] = declarators(declaration);
  std::vector<array> arrays;
  for (const tokens& name : names) {
    std::uint32_t bytes = bits / 8;
    for (std::size_t index = 1; index < name.size() && name[index] != "="; ++index) {
      bytes *= static_cast<std::uint32_t>(ptx::integer(name.subspan(index, 1)).value_or(1));
    }
    const bool is_dynamic = name.size() > 2 && name[2] == "]";
    arrays.push_back(
        {name[0].text, bytes, is_dynamic, true, ptx::contains(declaration, ".global")});
  }
  return arrays;
}

flow::flow(const ptx::item& function, const array_table& module_arrays)
    : body(function.body),
      steps(body.size()),
      scopes_(function.outer_scopes.size()),
      outer_scopes_(function.outer_scopes),
      module_arrays_(module_arrays) {
  for (int at = 0; at < size(); ++at) declare(at);
  annotate();
  for (int at = 0; at < size(); ++at) {
    if (body[at].is == statement::form::instruction) connect(at);
  }
  for (const step& each : steps) {
    for (const int target : each.targets) steps[target].is_target = true;
  }
  for (int at = 1; at < size(); ++at) {
    const bool starts_run = steps[at].is_target || steps[at - 1].op.does == action::branch;
    steps[at].run = steps[at - 1].run + (starts_run ? 1 : 0);
  }
  look_for_products();
}

void flow::look_for_products() {
  const auto leads_to_one = [&](int at) {
    return at < size() && (steps[at].precedes_product || steps[at].op.does == action::product);
  };
  bool changed = std::ranges::any_of(std::views::iota(0, size()), leads_to_one);
  while (std::exchange(changed, false)) {
    for (int at = size() - 1; at >= 0; --at) {
      if (steps[at].precedes_product || std::ranges::none_of(successors(at), leads_to_one))
        continue;
      changed = steps[at].precedes_product = true;
    }
  }
}

void flow::declare(int at) {
  const statement& one = body[at];
  scope& here = scopes_[one.scope];
  if (one.is == statement::form::label) here.labels[one.all[0].text] = at;
  if (one.is != statement::form::directive) return;
  if (one.all[0] == ".reg") {
    const auto [names, bits] = declarators(one.all);
    for (const tokens& name : names) here.declared[name[0].text] = {bits};
  } else if (one.all.back() == ";" && ptx::contains(one.all, ".shared")) {
    for (array each : arrays_of(one.all)) {
      each.is_nameable = one.scope == 0;
      here.declared[each.name] = {0, each};
    }
  }
}

// A pragma speaks of the next instruction.
void flow::annotate() {
  step next;
  for (int at = 0; at < size(); ++at) {
    const statement& one = body[at];
    if (one.is == statement::form::instruction) {
      next.op = classify(one);
      steps[at] = std::exchange(next, {});
    } else if (one.all[0] == ".pragma" && one.all[1].kind == token_kind::string) {
      const std::string text = ptx::unquote(one.all[1]);
      constexpr std::string_view mask = "used_bytes_mask ";
      if (text == "carve_private") next.is_private = steps[at].is_private = true;
      if (!text.starts_with(mask)) continue;
      const std::vector<ptx::token> value =
          ptx::tokenize(std::string_view(text).substr(mask.size()));
      next.wanted_bytes = static_cast<std::uint32_t>(ptx::integer(value).value_or(0xFFFF));
    }
  }
}

int flow::resolve(int at, std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const auto intern = [&](scope& owner, const variable& declared) {
    const auto [entry, is_new] = owner.ids.try_emplace(name, static_cast<int>(variables.size()));
    if (is_new) variables.push_back(declared);
    return entry->second;
  };
  for (int level = body[at].scope; level != -1; level = outer_scopes_[level]) {
    scope& here = scopes_[level];
    auto found = here.declared.find(name);
    if (found == here.declared.end()) {
      found = here.declared.find(stem);
      if (found != here.declared.end() && found->second.is_array()) continue;
    }
    if (found != here.declared.end()) return intern(here, found->second);
  }
  const auto found = module_arrays_.find(name);
  return found == module_arrays_.end() ? nothing : intern(scopes_[0], {0, found->second});
}

void flow::connect(int at) {
  const statement& one = body[at];
  step& here = steps[at];
  const auto link = [&](tokens run, bool defines) {
    for (const ptx::token& each : run) {
      const int id = each.kind == token_kind::word ? resolve(at, each.text) : nothing;
      if (id == nothing) continue;
      resolved_[&each] = id;
      (defines ? here.results : here.inputs).push_back(id);
      (defines ? variables[id].definitions : variables[id].uses).push_back(at);
    }
  };
  link(one.guard, false);
  const bool defines = has_result(one, here.op);
  for (std::size_t index = 0; index < one.operands.size(); ++index) {
    link(one.operands[index], defines && index == 0);
  }
  if (defines && one.opcode == "wgmma") link(one.operands[0], false);

  if (here.op.does != action::branch) return;
  for (int level = one.scope; level != -1 && here.targets.empty(); level = outer_scopes_[level]) {
    const auto& labels = scopes_[level].labels;
    const auto found = labels.find(one.operands.empty() ? "" : one.operands.back()[0].text);
    if (found == labels.end()) continue;
    if (one.opcode == "bra") here.targets.push_back(found->second);
    if (one.opcode == "bra" || found->second + 1 == size()) break;
    for (const ptx::token& listed : body[found->second + 1].all) {
      if (labels.contains(listed.text)) here.targets.push_back(labels.at(listed.text));
    }
  }
  if (here.targets.empty()) throw ptx::error(one.line(), "a branch goes to no label");
}

int flow::variable_in(ptx::tokens operand) const {
  const auto found = operand.size() == 1 ? resolved_.find(operand.data()) : resolved_.end();
  return found == resolved_.end() ? nothing : found->second;
}

int flow::operand_variable(int at, std::size_t operand) const {
  return variable_in(body[at].operand(operand));
}

int flow::base_variable(int at, std::size_t operand) const {
  const ptx::token* base = address_of(body[at], operand).base;
  return base == nullptr ? nothing : variable_in({base, 1});
}

std::vector<int> flow::successors(int at) const {
  std::vector<int> next = steps[at].targets;
  const bool leaves = steps[at].op.does == action::branch || steps[at].op.does == action::finish;
  if (!leaves || !body[at].guard.empty()) next.push_back(at + 1);
  return next;
}

int flow::operation_before(int at) const {
  while (at > 0 && !steps[at].is_target) {
    const action does = steps[--at].op.does;
    if (does != action::none && does != action::branch) return steps[at].is_private ? nothing : at;
  }
  return nothing;
}

int flow::only_definition(int id) const {
  if (id == nothing || variables[id].definitions.size() != 1) return nothing;
  const int at = variables[id].definitions[0];
  return body[at].guard.empty() ? at : nothing;
}

}  // namespace carve::rewriter
