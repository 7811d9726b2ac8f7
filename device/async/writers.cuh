// The usual claims of a bulk load into the thread's own block, with no call.
#pragma once

#include "traces.cuh"

namespace carve::checker {

// A page that it does not take must go to a claimant next.
class destination_writer {
 public:
  CARVE_DEVICE destination_writer(shadow& block, ticket by)
      : block_(block),
        time_(block.ticking_clocks_of(by.thread())),
        clock_(time_.own()),
        by_(by),
        judged_load_(ticket::none()) {
    judged_.load = ticket::none();
    judged_.traits = ~0U;
    judged_.reader_tags = 0;
  }

  // Returns how many of `count` whole pages it took. Those with one summary are judged once.
  CARVE_DEVICE u32 take_whole(page* next, u32 count) {
    u32 left = count;
#pragma unroll 1
    while (left != 0) {
      const page_summary first = peek(next->summary, false);
      u32 alike = count_alike(next, first, left);
      if (first.difference(judged_) != 0 && !judge(*next, first)) break;
      if (looks_closer_) alike = fill_while_alike(next, alike);
      const page_summary loaded{by_, first.traits, 0};
      if (alike == page_batch) {
#pragma unroll
        for (u32 each = 0; each < page_batch; ++each) poke(next[each].summary, loaded);
      } else {
        if (alike == 0) break;
#pragma unroll 1
        for (u32 each = 0; each < alike; ++each) poke(next[each].summary, loaded);
      }
      next += alike;
      left -= alike;
    }
    return count - left;
  }

  // A page's start or end.
  CARVE_DEVICE bool take_edge(page& at, u64 granules) {
    const u32 first = first_of_page(0, granules) / line_bytes;
    const u32 count = last_of_page(0, granules) / line_bytes - first + 1;
    line* const lines = &at.lines[first];
    warm<2, most_warmed>(&at, lines);
    const page_summary summary = peek(at.summary, false);
    const u64 filled = peek(at.filled, false);
    const bool has_lines = summary.has(page_summary::lines);
    if (!summary.load.is_none() || summary.has(page_summary::fine_work) ||
        (!has_lines && summary.traits != 0))
      return false;
    const ticket pattern = peek(lines->load.by, false);
    u32 difference = 0;
#pragma unroll 1
    for (const line* each = lines; each != lines + count; ++each) {
      const mark_pair writes = peek(each->left.writes, false);
      difference |= peek(each->load.by, false).difference(pattern) | writes.marks[0].when |
                    writes.marks[1].when |
                    u32{peek(each->left.reads, false).may_have_any_of(clock_.interval)};
    }
    if (difference != 0 || !has_heard_of_load(pattern) ||
        !has_heard_of_readers(at, summary.reader_tags, granules))
      return false;
    if (!has_lines) at.summary.set(page_summary::lines);
    if ((granules & ~filled) != 0) set_bits(&at.filled, granules);
    u64 window = u64{0xFF} << 8 * first;
#pragma unroll 1
    for (line* each = lines; each != lines + count; ++each, window <<= 8)
      poke(each->load, {granules & window, by_});
    return true;
  }

 private:
  // Of a batch, and at `most`: the first pages that have `summary` and no recent read.
  CARVE_DEVICE u32 count_alike(const page* first, const page_summary& summary, u32 most) const {
    u32 differences[page_batch] = {};
    u32 any = u32{most < page_batch} | summary.traits;
#pragma unroll
    for (u32 each = 1; each < page_batch; ++each)
      any |= differences[each] = peek(first[each].summary, false).difference(summary);
    if (any == 0) return page_batch;
    u32 unlike = 1U << detail::smaller(most, page_batch);
#pragma unroll
    for (u32 each = 0; each < page_batch; ++each) {
      const bool is_read = peek(first[each].left.reads, false).may_have_any_of(clock_.interval);
      unlike |= (u32{differences[each] != 0} | (u32{is_read} & u32{summary.traits != 0})) << each;
    }
    return lowest_bit(unlike);
  }

  // If it cannot tell, the claimant judges this page for all that are like it.
  CARVE_DEVICE bool judge(const page& at, const page_summary& summary) {
    if (summary.traits_but_reads() != 0) return false;
    judged_ = summary;
    model_ = &at;
    looks_closer_ =
        summary.has_untagged_reader() || summary.load.is_none() || block_.has(has_arena);
    // A reader was itself compared with the load before it.
    return summary.reader_tags != 0 ? has_heard_of_readers(at, summary.reader_tags, whole_page)
                                    : has_heard_of_load(summary.load);
  }

  CARVE_DEVICE bool has_heard_of_load(ticket load) {
    if (load.is_none() || load.is(judged_load_)) return true;
    if (!has_heard_of_phase(block_, time_, clock_, load)) return false;
    judged_load_ = load;
    return true;
  }

  CARVE_DEVICE bool has_heard_of_readers(const page& at, u32 tags, u64 granules) const {
    return for_each_tag(tags, [&](u32 slot, u32 tag) {
      if (tag != page_summary::untagged && has_heard_of_tag(slot, tag)) return true;
      const claim other = peek(at.readers[slot], false);
      return (other.granules & granules) == 0 ||
             (other.by.kind() != by_phase && has_heard_of_group(block_, time_, clock_, other.by));
    });
  }

  // Of the wait for just that group, by the first thread of its warpgroup.
  [[nodiscard]] CARVE_DEVICE bool has_heard_of_tag(u32 slot, u32 tag) const {
    const u32 owner = slot * warpgroup_threads;
    const completion entry = peek(block_.tables.log_entry(by_wgmma_group, owner, tag), false);
    const horizon seen = time_.horizon_of(clock_, owner / lanes_per_warp);
    return (u32{entry.until != 0} & u32{page_summary::tag_of(entry.until - 1) == tag} &
            u32{is_behind(clock_, seen, 0, entry.when)}) != 0;
  }

  // By what summaries do not tell. Returns how many.
  CARVE_DEVICE u32 fill_while_alike(page* at, u32 most) const {
#pragma unroll 1
    for (u32 count = 0; count < most; ++count, ++at) {
      if (judged_.has_untagged_reader()) {
        u32 difference = 0;
#pragma unroll
        for (u32 slot = 0; slot < page::most_readers; ++slot)
          difference |=
              peek(at->readers[slot].by, false).difference(peek(model_->readers[slot].by, false));
        if (difference != 0) return count;
      }
      poke(at->filled, u64{whole_page});
    }
    return most;
  }

  shadow& block_;
  clocks time_;
  thread_clock clock_;
  ticket by_;
  ticket judged_load_;
  page_summary judged_;
  const page* model_ = nullptr;  // which has that summary
  bool looks_closer_ = false;
};

}  // namespace carve::checker
