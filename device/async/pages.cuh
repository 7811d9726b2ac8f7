// Lays the claim of a bulk copy or a wgmma on pages, and compares it with what is there.
#pragma once

#include "../unwritten.hpp"
#include "readers.cuh"

namespace carve::checker {

CARVE_COLD void check_claim(witness from, u32 page_address, claim other, bool is_source) {
  use_standard_calls(check_claim);
  if (!from.knows(other.by, is_source))
    report_conflict(from, first_of_page(page_address, other.granules), other.by, is_source);
}

// One operation's way over pages. It remembers what it has judged, as the next page has the same.
class claimant {
 public:
  CARVE_DEVICE claimant(const witness& from, ticket by, u32 aim)
      : from_(from),
        time_(from.home().ticking_clocks_of(thread_rank())),
        clock_(time_.own()),
        by_(by),
        aim_(aim),
        is_far_(is_far(from.home())),
        judged_load_(ticket::none()),
        judged_reader_(ticket::none()) {}

  CARVE_DEVICE void take(u32 address, u64 granules) {
    page& at = from_.tables().page_at(address);
    const page_summary summary = peek(at.summary, is_far_);
    const u64 filled = peek(at.filled, is_far_);
    const bool is_whole = granules == whole_page;
    if (aim_ == to_read) {
      add_reader(at, granules);
    } else {
      if (is_whole) {
        poke(at.summary.load, by_);
        at.summary.reader_tags = 0;
      }
      if ((granules & ~filled) != 0) set_bits(&at.filled, granules);
      if (summary.reader_tags != 0) judge_readers(at, address, granules, summary.reader_tags);
    }
    if (aim_ != to_reduce) judge_load(address, {granules, summary.load});
    const bool adds_part = aim_ != to_read && !is_whole;
    if (adds_part && !summary.has(page_summary::lines)) start_lines(at);
    const traces left{peek(at.left.reads, is_far_), peek(at.left.writes, is_far_)};
    const bool has_traces = may_matter(left);
    const bool has_lines = summary.has(page_summary::lines) || adds_part;
    u64 doubtful =
        has_lines ? take_lines(at, address, granules, adds_part, has_traces && !is_whole) : 0;
    if (has_traces && (!has_lines || is_whole) && !are_known(from_, relevant(left)))
      doubtful = granules;
    if (summary.has(page_summary::fine_work)) doubtful = granules;
    if (doubtful != 0) check_granules(from_, address, doubtful, aim_ == to_read ? read : write);
    if (aim_ != to_read && is_whole) {
      wipe(at.left.writes);
      wipe(at.left.reads);
      at.summary.set(page_summary::plain_writes, false);
    }
  }

 private:
  [[nodiscard]] CARVE_DEVICE traces relevant(traces left) const {
    if (aim_ == to_read) left.reads.marks[0].when = left.reads.marks[1].when = 0;
    return left;
  }

  [[nodiscard]] CARVE_DEVICE bool may_matter(const traces& left) const {
    const bool minds_old_reads = from_.is_abroad() || from_.home().has(checks_read_fences);
    const bool has_reads =
        minds_old_reads ? !left.reads.is_empty() : left.reads.may_have_any_of(clock_.interval);
    return !left.writes.is_empty() || (aim_ != to_read && has_reads);
  }

  CARVE_DEVICE void judge_load(u32 address, claim other) {
    if (other.granules == 0 || other.by.is_none() || other.by.is(judged_load_)) return;
    judged_load_ = other.by;
    if (from_.is_abroad() || !has_heard_of_phase(from_.home(), time_, clock_, other.by))
      check_claim(from_, address, other, false);
  }

  CARVE_DEVICE void judge_readers(const page& at, u32 address, u64 granules, u32 tags) {
    for_each_tag(tags, [&](u32 slot, u32) {
      claim other = peek(at.readers[slot], is_far_);
      other.granules &= granules;
      if (other.granules == 0 || other.by.is(judged_reader_)) return true;
      judged_reader_ = other.by;
      if (from_.is_abroad() || other.by.kind() == by_phase ||
          !has_heard_of_group(from_.home(), time_, clock_, other.by))
        check_claim(from_, address, other, true);
      return true;
    });
  }

  CARVE_DEVICE void add_reader(page& at, u64 granules) const {
    const u32 first = first_slot_for({granules, by_});
    u32 best = first;
    u32 most = 0;
    claim made{granules, by_};
#pragma unroll 1
    for (u32 slot = first; slot < first + page::most_readers && most < 2; ++slot) {
      const claim held = peek(at.readers[slot % page::most_readers], is_far_);
      const u32 spare = spareness(from_.home(), held, {granules, by_});
      if (spare == 3) made = {held.granules | granules, held.by};
      if (spare > most) best = slot;
      most = larger(most, spare);
    }
    at.add_reader(best % page::most_readers, made);
  }

  // The page's marks stand for what each line has had so far.
  CARVE_DEVICE void start_lines(page& at) const {
    at.summary.set(page_summary::lines);
    const traces left{peek(at.left.reads, is_far_), peek(at.left.writes, is_far_)};
    if (left.reads.is_empty() && left.writes.is_empty()) return;
#pragma unroll 1
    for (line& each : at.lines) each.left = left;
  }

  // If it `minds_marks`, returns those of `granules` that their lines' marks do not settle.
  CARVE_DEVICE u64 take_lines(page& at, u32 address, u64 granules, bool adds, bool minds_marks) {
    u64 doubtful = 0;
    const u32 first = first_of_page(0, granules) / line_bytes;
    warm<most_warmed>(&at.lines[first]);
    u64 rest = granules;
    u64 window = u64{0xFF} << 8 * first;
#pragma unroll 1
    for (line* each = &at.lines[first]; rest != 0; ++each, rest &= ~window, window <<= 8) {
      const u64 own = rest & window;
      const claim held = peek(each->load, is_far_);
      if (adds && own != 0)
        poke(each->load, {held.by.ends_with(by_) ? held.granules | own : own, by_});
      if (aim_ != to_reduce) judge_load(address, {held.granules & own, held.by});
      if (!minds_marks || own == 0) continue;
      const traces left{peek(each->left.reads, is_far_), peek(each->left.writes, is_far_)};
      if (may_matter(left) && !are_known(from_, relevant(left))) doubtful |= own;
    }
    return doubtful;
  }

  witness from_;
  clocks time_;
  thread_clock clock_;
  ticket by_;
  u32 aim_;
  bool is_far_;
  ticket judged_load_;
  ticket judged_reader_;
};

}  // namespace carve::checker
