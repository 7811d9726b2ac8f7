#include "scene.hpp"

#include "kernel_name.hpp"

#include <carve/detail/text.hpp>

#include <algorithm>

namespace carve::detail {
namespace {

constexpr std::uint32_t offset_mask = 0xFFFFFF;

index3 unflatten(std::uint32_t rank, std::uint32_t width, std::uint32_t height) {
  return {rank % width, rank / width % height, rank / width / height};
}

// Of the block with `rank` in the cluster of block `own`.
index3 peer_index(const index3& own, std::uint32_t shape, std::uint32_t rank) {
  index3 index = unflatten(rank, shape & 255, shape >> 8 & 255);
  for (int axis = 0; axis < 3; ++axis)
    index[axis] += own[axis] - own[axis] % (shape >> 8 * axis & 255);
  return index;
}

}  // namespace

std::string with_article(const std::string& action) {
  return join(action.front() == 'a' || action.front() == 'i' ? "an " : "a ", action);
}

std::string bytes_text(std::uint32_t count) { return quantity(std::to_string(count), "byte"); }

scene::scene(const checker::letter& mail, const catalog_table& known, const site_table& arenas)
    : seen(mail.seen),
      barrier(mail.scene),
      view(mail.box.finding.view),
      buffer(arenas, view),
      site(known.find(seen.site, seen.kernel).site),
      known_(known) {
  found.kernel = readable_name(known.find(seen.kernel, seen.kernel).function().name);
  std::copy_n(mail.box.finding.block, 3, found.block.begin());
  found.parties = {party_at(seen.site, seen.thread)};
  if (!checker::sighting::has_rival(seen.what)) return;
  rival = &known.find(seen.particulars[0], seen.kernel).site;
  found.parties.push_back(party_at(seen.particulars[0], seen.particulars[1]));
}

party scene::party_at(std::uint32_t site_bits, std::uint32_t who) const {
  const known_site where = known_.find(site_bits, seen.kernel);
  party one{{"an unknown file", 0},
            unflatten(who % 1024, seen.block_shape[0], seen.block_shape[1])};
  if (who >= 1024) one.block = peer_index(found.block, seen.cluster_shape, who / 1024 - 1);
  const std::vector<catalog::frame>& frames = where.site.frames;
  auto users = std::find_if(frames.begin(), frames.end(), [&](const catalog::frame& each) {
    return !where.module.files[each.file].is_library;
  });
  if (users == frames.end()) users = frames.begin();
  for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
    const source_place place{where.module.files[frame->file].path, frame->line};
    if (frame < users) one.library.insert(one.library.begin(), place);
    if (frame == users) one.at = place;
    if (frame > users) one.callers.push_back(place);
  }
  return one;
}

source_place scene::place_of(std::uint32_t site_bits) const { return party_at(site_bits, 0).at; }

report scene::say(const char* kind, const std::string& message, const std::string& hint) {
  found.kind = kind;
  found.message = message;
  if (!hint.empty()) found.hints.push_back(hint);
  return found;
}

std::int64_t scene::past_view() const {
  return std::int64_t{seen.address & offset_mask} - view.address;
}

std::string scene::element() const {
  const std::int64_t size = view.element_bytes;
  const std::int64_t index = (past_view() < 0 ? past_view() - size + 1 : past_view()) / size;
  return join("element ", index, " of ", buffer.view_name());
}

std::string scene::array_name() const {
  if (site.is_dynamic) return "dynamic shared memory";
  if (site.array.empty()) return "the block's shared memory";
  const std::string name = readable_name(site.array);
  return name.substr(name.find_last_of(": ") + 1);
}

std::string scene::array_byte() const {
  // Shared addresses wrap at 24 bits.
  return join("byte ", static_cast<std::int32_t>((seen.address - seen.begin) << 8) / 256, " of ",
              array_name());
}

std::optional<std::uint32_t> scene::peer() const {
  if (seen.address <= offset_mask) return {};
  return (seen.address >> 24) - 1;
}

std::string scene::spot() const {
  const std::string whose = peer() ? join(" in the cluster's block ", *peer()) : "";
  if (past_view() < 0 || past_view() >= view.bytes) return array_byte() + whose;
  const std::int64_t within = past_view() % view.element_bytes;
  return join(within == 0 ? "" : join("byte ", within, " of "), element(), whose);
}

}  // namespace carve::detail
