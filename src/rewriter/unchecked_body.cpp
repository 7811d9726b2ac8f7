#include "unchecked_body.hpp"

#include <carve/detail/text.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace carve::rewriter {
namespace {

using ptx::statement;

bool declares(const statement& one) {
  return one.is == statement::form::directive &&
         std::ranges::any_of(std::array{".reg", ".shared", ".local", ".param", ".const", ".global"},
                             [&](const char* space) { return one.all[0] == space; });
}

}  // namespace

bool can_copy_body(const ptx::item& kernel) {
  return std::ranges::none_of(kernel.body, [](const statement& one) {
    return one.scope != 0 && declares(one) && one.all[0] == ".shared";
  });
}

std::string unchecked_body(const flow& kernel) {
  std::map<std::string_view, std::string> labels;
  for (const statement& one : kernel.body) {
    if (one.is == statement::form::label && one.scope == 0)
      labels[one.all[0].text] = detail::join(one.all[0].text, "_unchecked");
  }
  std::string text;
  for (int at = 0; at < kernel.size(); ++at) {
    const statement& one = kernel.body[at];
    if (kernel.is_dropped(at) || (one.scope == 0 && declares(one))) continue;
    std::vector<ptx::token> renamed(one.all.begin(), one.all.end());
    for (ptx::token& each : renamed) {
      if (const auto label = labels.find(each.text); label != labels.end())
        each.text = label->second;
    }
    text += detail::join(ptx::spell(renamed), "\n");
  }
  return text;
}

}  // namespace carve::rewriter
