// Lists the loads of one size that are off one base, with nothing between them that orders threads.
// Where a warp's lanes lie side by side, one call checks a whole list, whatever its offsets and
// sites.
#pragma once

#include "runs.hpp"
#include "workpiece.hpp"

#include <map>
#include <string>
#include <vector>

namespace carve::rewriter {

class read_lists {
 public:
  // `sites` has the loads, which have no guard and no dead bytes.
  read_lists(const workpiece& work, const std::map<int, std::uint32_t>& sites);

  // For the start of the body.
  [[nodiscard]] std::string declarations() const;

  // Checks the list if this is its first load. Returns the register with the list's
  // checker::read_verdict, or nothing if the load is in none.
  [[nodiscard]] std::string check(int at, bool may_race) const;

 private:
  struct list {
    int first;  // load
    std::int64_t lowest;
    std::vector<checker::listed_read> reads;
  };

  const workpiece& work_;
  std::vector<list> lists_;
  std::map<int, std::size_t> numbers_;  // by load
};

}  // namespace carve::rewriter
