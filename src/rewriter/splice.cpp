#include "splice.hpp"

#include <carve/detail/text.hpp>
#include <ptx/module.hpp>

#include <map>
#include <vector>

namespace carve::rewriter {
namespace {

// Whether it had the mark of use_standard_calls().
bool unmark(ptx::module& whole, const ptx::item& function) {
  bool was_marked = false;
  for (const ptx::statement& one : function.body) {
    if (one.opcode != "mov" || one.operand(1)[0] != function.name) continue;
    whole.all[one.operand(1).data() - whole.all.data()].text = "0";
    was_marked = true;
  }
  return was_marked;
}

}  // namespace

spliced splice(std::string_view checker, const std::set<std::string>& hooks,
               const recipient& into) {
  using ptx::item;
  ptx::module whole = ptx::read(checker);
  std::map<std::string_view, const item*> named;
  for (const item& each : whole.items) {
    if (each.is != item::form::directive) named[each.name] = &each;
  }
  named.erase("carve_module_state");

  spliced result;
  for (std::vector<std::string_view> wanted(hooks.begin(), hooks.end()); !wanted.empty();) {
    const std::string_view name = wanted.back();
    wanted.pop_back();
    if (!named.contains(name) || !result.names.emplace(name).second) continue;
    for (const ptx::statement& one : named.at(name)->body) {
      for (const ptx::token& each : one.all) wanted.push_back(each.text);
    }
  }

  const std::string flags = std::to_string(into.possible_flags);
  for (ptx::token& each : whole.all) {
    if (each == "carve_module_state") each.text = into.state;
    if (each == "carve_possible_flags") each.text = flags;
    if (each == "$str") each.text = "carve_text";
    if (each == ".visible" || each == ".weak") each.text = "";
  }
  for (const item& each : whole.items) {
    if (!result.names.contains(each.name)) continue;
    // A standard call may overwrite every other four registers, so all of a wgmma's accumulators
    // would be spilled around each hook.
    if (unmark(whole, each) && !hooks.contains("carve_wgmma")) {
      result.standard_calls +=
          detail::join("{ .reg .b64 %carve_taken; mov.u64 %carve_taken, ", each.name, "; }\n");
    }
    std::string text = ptx::write(each);
    if (each.is == item::form::definition) text.insert(text.find("{\n"), into.attribute);
    result.ptx += text;
  }
  return result;
}

}  // namespace carve::rewriter
