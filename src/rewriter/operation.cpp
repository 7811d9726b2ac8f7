#include "operation.hpp"

#include <runtime/catalog.hpp>

#include <carve/detail/text.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <initializer_list>

namespace carve::rewriter {
namespace {

using detail::catalog;
using ptx::statement;

constexpr std::uint32_t hides_all = catalog::hides_order | catalog::hides_writes;

bool is_any(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool has_prefixed(const statement& one, std::string_view prefix) {
  return std::ranges::any_of(one.modifiers,
                             [&](const ptx::token& each) { return each.text.starts_with(prefix); });
}

// Takes a number off the front of `text`; 0 if there is none, or it is no size.
int take_number(std::string_view& text) {
  std::uint16_t value = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), value).ptr -
                     text.data());
  return value <= 256 ? value : 0;
}

operation unmodelled(std::uint32_t traits) {
  return {.does = action::unmodelled, .traits = traits | catalog::uses_shared};
}

operation in_memory(const statement& one, action does, bool writes, std::size_t address) {
  const bool is_shared = has_prefixed(one, ".shared");
  return {.does = does,
          .in = one.has(".shared::cluster") ? space::cluster
                : is_shared                 ? space::shared
                : one.has(".global")        ? space::global
                                            : space::generic,
          .kind = writes ? checker::write : checker::read,
          .address = address,
          .reads = !writes,
          .traits = is_shared ? catalog::uses_shared : 0U};
}

operation classify_access(const statement& one) {
  if (one.has(".bulk") || (one.has(".async") && !has_prefixed(one, ".mbarrier")))
    return unmodelled(hides_all);
  if (one.has(".local") || one.has(".const") || has_prefixed(one, ".param")) return {};
  const bool updates = one.opcode == "atom" || one.opcode == "red";
  operation access = in_memory(one, action::access, one.opcode != "ld",
                               one.opcode == "ld" || one.opcode == "atom" ? 1 : 0);
  access.reads = access.reads || (updates && !one.has(".exch"));
  access.acquires = one.has(".acquire") || one.has(".acq_rel");
  access.releases = one.has(".release") || one.has(".acq_rel");
  if (access.acquires || access.releases) access.traits |= catalog::hands_off;
  if (updates || access.acquires || access.releases || one.has(".relaxed")) {
    access.kind = one.opcode == "ld" ? checker::atomic_read : checker::atomic_write;
  }
  access.element_bytes = type_bits(one) / 8;
  access.elements = one.has(".v2") ? 2 : one.has(".v4") ? 4 : one.has(".v8") ? 8 : 1;
  if (access.bytes() > 16) access.in = space::global;  // no other space has them
  if (!std::has_single_bit(static_cast<unsigned>(access.bytes())))
    throw ptx::error(one.line(), detail::join(one.opcode, " has no type that carve knows"));
  if (!one.has(".async")) return access;
  access.does = action::copy;
  access.traits = catalog::uses_shared | catalog::hands_off | catalog::has_small_copies |
                  catalog::has_narrow | catalog::has_mbarriers | catalog::has_peers;
  return access;
}

operation classify_matrix(const statement& one) {
  const bool stores = one.opcode == "stmatrix";
  if (!one.has(".m8n8")) return unmodelled(stores ? catalog::hides_writes : 0U);
  operation matrix = in_memory(one, action::matrix, stores, stores ? 0 : 1);
  matrix.element_bytes = 16;
  return matrix;
}

operation classify_barrier(const statement& one) {
  if (one.has(".cluster"))
    return {.does = action::cluster_barrier, .traits = catalog::hands_off | catalog::has_peers};
  if (one.has(".warp")) return {.does = action::warp_barrier};
  const bool has_count = one.operands.size() > (one.has(".red") ? 3 : 1);
  if (!has_count) return {.does = action::block_barrier, .traits = catalog::uses_shared};
  return {.does = action::named_barrier, .traits = catalog::uses_shared | catalog::hands_off};
}

operation classify_mbarrier(const statement& one) {
  if (one.has(".pending_count")) return {};
  operation barrier = in_memory(one, action::mbarrier, false, one.operand(0)[0] == "[" ? 0 : 1);
  barrier.traits = catalog::uses_shared | catalog::hands_off | catalog::has_mbarriers;
  return barrier;
}

operation classify_copy(const statement& one) {
  if (one.has(".mbarrier")) return classify_mbarrier(one);
  if (one.has(".prefetch")) return {};
  if (one.operands.size() < 2) return {.does = action::group};
  if (has_prefixed(one, ".im2col") || has_prefixed(one, ".tile::") ||
      has_prefixed(one, ".cta_group"))
    return unmodelled(hides_all);
  const bool stores = one.has(".bulk_group");
  operation copy = in_memory(one, action::copy, !stores, stores ? 1 : 0);
  if (!one.has(".bulk")) {
    copy.element_bytes = ptx::evaluate(one.operand(2)).value_or(0);
    if (copy.bytes() != 4 && copy.bytes() != 8 && copy.bytes() != 16)
      throw ptx::error(one.line(), "cp.async has no size that carve knows");
    copy.traits |= catalog::has_small_copies | (copy.bytes() < 16 ? catalog::has_narrow : 0U);
    return copy;
  }
  copy.traits |= catalog::has_bulk;
  if (!stores) copy.traits |= catalog::hands_off | catalog::has_mbarriers;
  if (one.has(".tensor")) copy.traits |= catalog::has_tensors;
  if (one.has(".multicast::cluster")) copy.traits |= catalog::has_peers;
  return copy;
}

operation classify_wgmma(const statement& one) {
  if (one.has(".fence")) return {};  // it orders registers
  if (!one.has(".mma_async")) return {.does = action::group};
  return {.does = action::product, .traits = catalog::uses_shared | catalog::has_bulk};
}

operation classify_fence(const statement& one) {
  const bool is_async = one.has(".async") || one.has(".async::generic");
  if (one.has(".proxy") && is_async && !one.has(".global")) return {.does = action::proxy_fence};
  if (one.has(".proxy") || one.has(".mbarrier_init")) return {};
  return {.does = action::fence, .traits = catalog::hands_off};
}

}  // namespace

int type_bits(std::string_view modifier) {
  for (const std::string_view letters : {".bf", ".tf", ".b", ".u", ".s", ".f"}) {
    if (!modifier.starts_with(letters)) continue;
    modifier.remove_prefix(letters.size());
    const int bits = take_number(modifier);
    return modifier.empty() ? bits : modifier == "x2" ? 2 * bits : 0;
  }
  return 0;
}

int type_bits(const statement& one) {
  int bits = 0;
  for (const ptx::token& modifier : one.modifiers) {
    if (const int named = type_bits(modifier.text)) bits = named;
  }
  return bits;
}

operation classify(const statement& one) {
  if (one.is != statement::form::instruction) return {};
  const std::string_view opcode = one.opcode;
  if (opcode == "cp") return classify_copy(one);
  if (opcode == "mapa") return {.traits = catalog::has_peers | catalog::maps_peers};
  if (is_any(opcode, {"ld", "st", "atom", "red"})) return classify_access(one);
  if (is_any(opcode, {"ldmatrix", "stmatrix"})) return classify_matrix(one);
  if (opcode == "wmma" && !one.has(".mma"))
    return in_memory(one, action::fragment, one.has(".store"), one.has(".store") ? 0 : 1);
  if (is_any(opcode, {"bar", "barrier"})) return classify_barrier(one);
  if (is_any(opcode, {"shfl", "vote", "match", "redux", "elect"}) && one.has(".sync"))
    return {.does = action::warp_exchange};
  if (opcode == "activemask") return {.does = action::active_mask};
  if (is_any(opcode, {"fence", "membar"})) return classify_fence(one);
  if (opcode == "call") return {.does = action::call};
  if (is_any(opcode, {"bra", "brx"})) return {.does = action::branch};
  if (is_any(opcode, {"ret", "exit"})) return {.does = action::finish};
  if (opcode == "mbarrier") return classify_mbarrier(one);
  if (opcode == "wgmma") return classify_wgmma(one);
  if (opcode == "tensormap")
    return one.has(".global") && one.has(".replace") ? operation{} : unmodelled(0);

  const bool has_address =
      std::ranges::any_of(one.operands, [](ptx::tokens each) { return each[0] == "["; });
  const bool is_elsewhere =
      is_any(opcode, {"tex", "tld4", "txq", "suld", "sust", "sured", "suq", "ldu", "prefetch",
                      "prefetchu", "applypriority", "discard", "createpolicy", "multimem"});
  return has_address && !is_elsewhere ? unmodelled(hides_all) : operation{};
}

std::string family(const statement& one) {
  std::string name(one.opcode);
  for (const char* part : {".reduce", ".async", ".bulk", ".tensor", ".im2col"}) {
    if (one.has(part)) name += part;
  }
  return name;
}

std::string_view callee(const statement& call) {
  return call.operand(call.operand(0)[0] == "(" ? 1 : 0)[0].text;
}

bool is_builtin(std::string_view function) {
  return is_any(function, {"vprintf", "malloc", "free", "__assertfail", "__profile",
                           "carve_forget_buffers", "carve_add_buffer", "carve_close_arena"}) ||
         function.starts_with("__cudaCDP") || function.starts_with("cudaCG") ||
         is_any(function, {"cudaGraphLaunch", "cudaGraphSetConditional", "cudaGetParameterBuffer",
                           "cudaLaunchDevice", "cudaGetParameterBufferV2", "cudaLaunchDeviceV2"});
}

bool is_failure(std::string_view function) {
  constexpr std::string_view scope = "_ZN5carve6detail";
  if (!function.starts_with(scope)) return false;
  function.remove_prefix(scope.size());
  take_number(function);
  return function.starts_with("fail");
}

address_operand address_of(const statement& one, std::size_t operand) {
  ptx::tokens inside = one.operand(operand);
  // A tensor's coordinates follow its map.
  const auto close = std::ranges::find_if(
      inside, [](const ptx::token& each) { return each == "]" || each == ","; });
  if (inside[0] == "[" && close - inside.begin() > 1) {
    inside = {inside.begin() + 1, close};
    const ptx::token* base = inside[0].kind == ptx::token_kind::word ? inside.data() : nullptr;
    inside = inside.subspan(base == nullptr ? 0 : 1);
    if (const auto offset = inside.empty() ? 0 : ptx::evaluate(inside)) return {base, *offset};
  }
  throw ptx::error(one.line(), detail::join("the address ", ptx::spell(one.operand(operand)),
                                            " is not a name plus a constant"));
}

matrix_sizes sizes_of(const statement& one) {
  matrix_sizes sizes{};
  for (const ptx::token& modifier : one.modifiers) {
    std::string_view rest = modifier.text.substr(1);
    if (!rest.starts_with('m') || rest == "mma_async") continue;
    for (int* size : {&sizes.m, &sizes.n, &sizes.k}) {
      rest.remove_prefix(rest.empty() ? 0 : 1);
      *size = take_number(rest);
    }
  }
  return sizes;
}

fragment_shape shape_of(const statement& wmma) {
  const auto [m, n, k] = sizes_of(wmma);
  fragment_shape shape{wmma.has(".b") ? k : m, wmma.has(".a") ? k : n, type_bits(wmma)};
  if (wmma.has(".col")) std::swap(shape.rows, shape.columns);
  const auto row_bytes = static_cast<unsigned>(shape.columns * shape.element_bits / 8);
  if (shape.rows == 0 || !std::has_single_bit(row_bytes))
    throw ptx::error(wmma.line(), "wmma has no shape that carve knows");
  return shape;
}

bool is_cheap_arithmetic(std::string_view opcode) {
  return is_any(opcode, {"abs", "add", "and", "cvt", "fma", "mad", "max", "min", "mov", "mul",
                         "neg", "not", "or", "selp", "setp", "shl", "shr", "sub", "xor"});
}

}  // namespace carve::rewriter
