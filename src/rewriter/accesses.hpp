// Writes each access to memory with its checks.
#pragma once

#include "read_lists.hpp"
#include "reads.hpp"
#include "runs.hpp"
#include "workpiece.hpp"

#include <async/mark.hpp>

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace carve::rewriter {

// All of so many bytes.
checker::footprint covering(int bytes, bool uses);

// That an address operand in the shared space is no generic pointer.
void check_space(const workpiece& work, int at, std::size_t operand, std::uint32_t site);

class access_writer {
 public:
  explicit access_writer(const workpiece& work);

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
  [[nodiscard]] bool is_at_caller(int at) const;
  [[nodiscard]] bool is_word(int at, const checker::footprint& covers) const;
  [[nodiscard]] std::string describe(int at, checker::footprint covers) const;
  void check(int at, const checker::footprint& covers, std::string_view offset = {}) const;
  void check_listed(int at, const checker::footprint& covers, const std::string& listed) const;
  [[nodiscard]] std::optional<checker::mark> blank_for(int at,
                                                       const checker::footprint& covers) const;
  [[nodiscard]] std::map<int, std::uint64_t> kinds_for_runs() const;
  static std::map<int, std::uint32_t> sites_for_lists(const std::map<int, std::uint64_t>& kinds);
  void start_run(const access_run& run, const checker::footprint& covers) const;
  void watch_store(int at, const checker::footprint& covers, const std::string& arguments) const;
  void check_beside_copies(int at, const checker::footprint& covers, const std::string& arguments,
                           const std::string& listed = "") const;
  void check_abroad(int at) const;
  void set_value(int at) const;
  void check_load(int at) const;
  void replace_store(int at) const;
  void check_fragment(int at) const;
  void check_piece(int at, int pieces, int bytes, std::string_view offset) const;

  const workpiece& work_;
  const flow& function_;
  emitter& out_;
  std::multimap<int, planned_read> reads_;  // by their load
  std::multimap<int, late_read> late_reads_;
  int late_count_ = 0;
  std::unique_ptr<run_table> runs_;  // beside copies
  std::optional<read_lists> lists_;
};

}  // namespace carve::rewriter
