// Writes each access to memory with its checks.
#pragma once

#include "reads.hpp"
#include "workpiece.hpp"

#include <map>
#include <string>

namespace carve::rewriter {

// That an address operand in the shared space is no generic pointer.
void check_space(const workpiece& work, int at, std::size_t operand, std::uint32_t site);

class access_writer {
 public:
  // If `follows_flags`, atomic accesses in any space may order threads.
  access_writer(const workpiece& work, bool follows_flags);

  // For the start of the body.
  [[nodiscard]] std::string registers() const;

  // Before every statement: the checks of earlier loads that count from here.
  void check_late_reads(int at) const;

  void rewrite_access(int at) const;
  void rewrite_collective(int at) const;

 private:
  struct planned_read {
    read_check check;
    std::string due;  // the predicate that says that a late one is yet to be done
  };

  struct late_read {
    int load;
    const planned_read* read;
    const real_use* use;
  };

  [[nodiscard]] bool may_race(int at) const;
  [[nodiscard]] std::uint32_t site_of(int at) const;
  [[nodiscard]] std::string describe(int at, checker::footprint covers) const;
  void check(int at, const checker::footprint& covers, std::string_view offset = {}) const;
  void test_bounds(int at, std::uint32_t bytes) const;
  void try_quickly(int at, const checker::footprint& covers) const;
  void skip_if_written(int at, const checker::footprint& covers) const;
  void check_abroad(int at) const;
  void set_value(int at) const;
  void check_load(int at) const;
  void replace_store(int at) const;
  void check_fragment(int at) const;
  void check_piece(int at, int pieces, int bytes, std::string_view offset) const;

  const workpiece& work_;
  const flow& function_;
  emitter& out_;
  bool follows_flags_;
  std::multimap<int, planned_read> reads_;  // by their load
  std::multimap<int, late_read> late_reads_;
  int late_count_ = 0;
};

}  // namespace carve::rewriter
