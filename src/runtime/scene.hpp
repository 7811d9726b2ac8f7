// The parts of a report that all of the checker's sightings share: who, where, and which bytes.
#pragma once

#include "catalogs.hpp"
#include "report.hpp"
#include "sites.hpp"
#include "whereabouts.hpp"

#include <sighting.hpp>

#include <optional>
#include <string>

namespace carve::detail {

std::string with_article(const std::string& action);
std::string bytes_text(std::uint32_t count);

class scene {
 public:
  scene(const checker::letter& mail, const catalog_table& known, const site_table& arenas);

  const checker::sighting& seen;
  const checker::barrier_scene& barrier;
  const recorded_view& view;
  const whereabouts buffer;
  const catalog::site& site;
  const catalog::site* rival = nullptr;
  report found;  // with its parties

  report say(const char* kind, const std::string& message, const std::string& hint = "");

  // "a read"
  [[nodiscard]] std::string action() const { return with_article(site.action); }

  // "byte 8 of tile", whatever the array holds.
  [[nodiscard]] std::string array_byte() const;
  [[nodiscard]] std::string array_name() const;

  // "element 2 of Scratch::tile", for the nearest of an arena's buffers.
  [[nodiscard]] std::string element() const;
  [[nodiscard]] std::int64_t past_view() const;

  // The better of the two, and whose it is.
  [[nodiscard]] std::string spot() const;

  // The rank of the block that the address is in, if that is not the thread's own.
  [[nodiscard]] std::optional<std::uint32_t> peer() const;

  // The user's line.
  [[nodiscard]] source_place place_of(std::uint32_t site_bits) const;

 private:
  [[nodiscard]] party party_at(std::uint32_t site_bits, std::uint32_t who) const;

  const catalog_table& known_;
};

}  // namespace carve::detail
