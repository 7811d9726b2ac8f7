#include "rewrite.hpp"

#include "instrument.hpp"
#include "register_cap.hpp"
#include "splice.hpp"

#include <carve/detail/text.hpp>
#include <runtime/coverage.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace carve::rewriter {
namespace {

using detail::catalog;
using detail::join;
using ptx::contains;
using ptx::item;

// The number in the word after `directive`: 90 for sm_90a, and for version 9.0.
int header_number(const ptx::module& whole, std::string_view directive) {
  const auto found = std::ranges::find_if(
      whole.items, [&](const item& each) { return each.head[0] == directive; });
  if (found == whole.items.end()) throw ptx::error(1, join("it has no ", directive));
  std::string digits(found->head[1].text);
  std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
  int number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

bool is_header(const item& one) {
  return one.head[0] == ".version" || one.head[0] == ".target" || one.head[0] == ".address_size";
}

bool is_state(const item& one) {
  return one.is == item::form::variable && one.name.ends_with("carve_module_state");
}

void survey(const ptx::module& whole, const settings& chosen, module_context& context) {
  context.has_reserved_memory = chosen.is_relocatable;
  if (chosen.is_relocatable) {
    const int target = header_number(whole, ".target");
    context.traits = catalog::hands_off;
    if (target >= 80) context.traits |= catalog::has_small_copies | catalog::has_mbarriers;
    if (target >= 90) context.traits |= catalog::has_peers;
  }
  for (const item& each : whole.items) {
    if (each.head[0] == ".target") context.is_debug = contains(each.head, "debug");
    const bool is_array = contains(each.head, ".shared") || contains(each.head, ".global");
    if (each.is == item::form::variable && is_array) {
      for (const array& declared : arrays_of(each.head)) context.arrays[declared.name] = declared;
    }
    for (const ptx::statement& one : each.body) context.traits |= classify(one).traits;
  }
  context.has_reserved_memory |= std::ranges::any_of(whole.all, [](const ptx::token& each) {
    return each.text.starts_with("%reserved_smem_offset");
  });
  context.has_reserved_memory &= header_number(whole, ".target") >= 80;
}

// Aligned as the module's own extern arrays are, so that it starts where they do.
std::string declare_dynamic_array(const ptx::module& whole, const module_context& context) {
  std::int64_t alignment = 1;
  for (const item& each : whole.items) {
    const auto found = context.arrays.find(each.name);
    if (found == context.arrays.end() || !found->second.is_dynamic || found->second.is_global)
      continue;
    const auto word = std::find(each.head.begin(), each.head.end(), ".align");
    if (word != each.head.end())
      alignment = std::max(alignment, ptx::integer({word + 1, 1}).value_or(1));
  }
  return join(".extern .shared .align ", alignment, " .b8 ", context.dynamic_array, "[];\n");
}

// Words that name a function anywhere but in its own head or in a call of it.
std::set<std::string_view> addresses_taken(const ptx::module& whole) {
  std::set<std::string_view> functions;
  for (const item& each : whole.items) {
    if (each.is == item::form::definition) functions.insert(each.name);
  }
  std::set<std::string_view> taken;
  const auto scan = [&](ptx::tokens run) {
    for (const ptx::token& each : run) {
      if (functions.contains(each.text)) taken.insert(each.text);
    }
  };
  for (const item& each : whole.items) {
    if (each.is == item::form::variable) scan(each.head);
    for (const ptx::statement& one : each.body) {
      if (one.opcode != "call") scan(one.all);
    }
  }
  return taken;
}

std::string define_state(const item& state, const catalog& known) {
  std::string text = to_text(known);
  const std::size_t bytes = text.size();
  text.resize(bytes / 8 * 8 + 8);
  std::string words;
  for (std::size_t at = 0; at < text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &text[at], 8);
    words += join(at == 0 ? "" : at % 64 == 0 ? ",\n" : ", ", word, "U");
  }
  const auto linkage = std::find(state.head.begin(), state.head.end(), ".global");
  return join(".global .align 8 .u64 carve_catalog[", text.size() / 8, "] = {", words, "};\n",
              ".global .u32 carve_kernel_flags[", known.functions.size(), "];\n",
              ptx::spell({state.head.begin(), linkage}), " .global .align 8 .u64 ", state.name, "[",
              sizeof(checker::module_state) / 8, "] = {generic(carve_catalog), ", bytes,
              ", generic(carve_kernel_flags)};\n");
}

// Of those that were rewritten. It likely calls the most of the checker.
std::string* longest_kernel(const ptx::module& whole,
                            std::vector<std::optional<std::string>>& bodies) {
  std::string* longest = nullptr;
  for (std::size_t index = 0; index < bodies.size(); ++index) {
    std::optional<std::string>& body = bodies[index];
    if (body && whole.items[index].is_kernel() &&
        (longest == nullptr || body->size() > longest->size()))
      longest = &*body;
  }
  return longest;
}

}  // namespace

rewritten rewrite(std::string_view text, const settings& chosen) {
  const ptx::module whole = ptx::read(text);
  if (header_number(whole, ".target") < 70)
    throw ptx::error(1, "the checker needs sm_70 or later; give nvcc an -arch");
  // The linker gives a kernel the most registers that any of its functions uses.
  const bool caps_functions = chosen.is_relocatable && header_number(whole, ".version") >= 88;
  const bool caps_kernels = caps_functions || !chosen.is_relocatable;

  module_context context{cataloguer(whole, chosen.toolkit)};
  context.dynamic_array = "carve_dynamic";
  survey(whole, chosen, context);
  const std::set<std::string_view> taken = addresses_taken(whole);
  std::vector<std::optional<std::string>> bodies(whole.items.size());
  for (std::size_t index = 0; index < whole.items.size(); ++index) {
    const item& each = whole.items[index];
    if (each.is == item::form::declaration && each.name.starts_with("carve_") &&
        is_builtin(each.name))
      context.hooks.emplace(each.name);
    if (each.is != item::form::definition) continue;
    bodies[index] = instrument(each, context);
    std::uint32_t& traits = context.catalog.function().traits;
    if (taken.contains(each.name)) traits |= catalog::has_address_taken;
    if (each.is_kernel()) traits |= catalog::is_kernel;
    if (chosen.is_relocatable && (contains(each.head, ".visible") || contains(each.head, ".weak")))
      traits |= catalog::is_visible;
  }
  catalog known = context.catalog.known();
  known.is_relocatable = chosen.is_relocatable;
  if (known.functions.empty()) return {std::string(text), known};
  const auto state = std::ranges::find_if(whole.items, is_state);
  if (state == whole.items.end()) throw ptx::error(1, "it was compiled without carve's prelude");

  const spliced checker = splice(
      chosen.checker, context.hooks,
      {state->name, detail::possible_flags(known), caps_functions ? function_register_cap : ""});
  if (std::string* body = longest_kernel(whole, bodies)) body->insert(0, checker.standard_calls);
  std::string result;
  for (const item& each : whole.items) {
    if (is_header(each)) result += ptx::write(each);
  }
  result += join(declare_dynamic_array(whole, context), define_state(*state, known), checker.ptx);
  for (std::size_t index = 0; index < whole.items.size(); ++index) {
    const item& each = whole.items[index];
    if (is_header(each) || is_state(each)) continue;
    if (each.is == item::form::declaration && checker.names.contains(each.name)) continue;
    if (each.is != item::form::definition) {
      result += ptx::write(each);
      continue;
    }
    std::string cap;
    if (!each.is_kernel()) {
      if (caps_functions && !contains(each.head, ".local_maxnreg")) cap = function_register_cap;
    } else if (const auto found = chosen.registers.find(each.name);
               bodies[index] && caps_kernels && found != chosen.registers.end()) {
      const auto described =
          std::ranges::find(known.functions, each.name, &catalog::function::name);
      cap = register_cap(each, *described, found->second, chosen.is_relocatable);
    }
    result += join(ptx::spell(each.head), "\n", cap, "{\n", bodies[index].value_or(""));
    if (!bodies[index]) {
      for (const ptx::statement& one : each.body) result += ptx::write(one);
    }
    result += "}\n";
  }
  return {result, known};
}

}  // namespace carve::rewriter
