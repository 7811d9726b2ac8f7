// What the checker saw, in the user's names.
#pragma once

#include "catalogs.hpp"
#include "report.hpp"
#include "sites.hpp"

#include <sighting.hpp>

#include <string>

namespace carve::detail {

report checker_report(const checker::letter& mail, const catalog_table& known,
                      const site_table& arenas);

// For the sightings that are no findings.
std::string checker_note(const checker::sighting& seen, const catalog_table& known);

}  // namespace carve::detail
