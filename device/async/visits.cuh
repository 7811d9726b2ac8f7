// Loads, stores and atomics in another block's memory. They need sm_90.
#pragma once

#include "peers.cuh"
#include "traffic.cuh"

namespace carve::checker {

CARVE_DEVICE u32 load_from_peer(u32 address) {
  u32 held = 0;
  asm volatile("ld.volatile.shared::cluster.b32 %0, [%1];" : "=r"(held) : "r"(address) : "memory");
  return held;
}

// Leaves a visitor on one word, and compares it with the others and with the owner's marks.
CARVE_DEVICE void visit_word(const witness& from, u32 far_address, u32 bytes, u32 kind, u32 value) {
  const u32 address = far_address & address_mask;
  if (meets_visitor(from, address, bytes, kind, sighting::race, value)) return;
  const thread_clock& clock = from.time().own();
  poke(from.tables().visitor_at(address, writes(kind)),
       {clock.interval, clock.tick, bytes, kind, from.site, thread_rank(), from.home().tables.rank,
        value});
  __threadfence();
  // Again, for one that came at the same time.
  if (meets_visitor(from, address, bytes, kind, sighting::race, value)) return;
  const u32 shift = address % granule_bytes;
  any_mark(from, address, bytes << shift, kind, true, [&](mark left, u32 common, bool is_write) {
    if (from.knows(left)) return false;
    if (is_write && kind == write)
      common &= ~(equal_bytes(value, load_from_peer(far_address)) << shift);
    if (common != 0) report_conflict(from, sighting::race, first_of(address, common), left);
    return common != 0;
  });
}

// `value` is that of a plain store, which is yet to be done.
CARVE_DEVICE void visit_peer(shadow& block, u32 far_address, u64 packed, u32 begin, u32 extent,
                             uint4 value) {
  const footprint access = footprint::unpack(packed);
  const u32 site = global_site(access.site);
  const u32 address = far_address & address_mask;
  if (!admit(block, address, packed, begin, extent)) return;  // all blocks have one layout
  shadow* peer = reach(block, far_address >> 24, site, false,
                       is_atomic(access.kind) && writes(access.kind) ? flag_at(address) : 0);
  if (peer == nullptr) return;
  const witness from{&block, peer, site, begin};
  u32 written = 0;
  bool is_users = false;
  value.x <<= address % 4 * 8;
#pragma unroll 1
  for (u32 rest = access.live << address % 4, shift = 0; rest != 0; rest >>= 4, shift += 4) {
    u64* at = peer->cells() + (address + shift) / 4;
    const cell before{peek(*at, true)};
    u32 bytes = rest & 15;
    if (before.has(cell::edge)) bytes = admit_edge(peer, (address + shift) / 4, bytes, access.site);
    written |= (before.written() | (rest & 15 & ~bytes)) << shift;
    if (writes(access.kind) && (bytes & ~before.written()) != 0) mark_written(at, bytes);
    if (bytes != 0 && block.has(checks_races)) {
      ask_for_fine_work(from, address);
      visit_word(from, (far_address + shift) & ~3U, bytes, access.kind, value.x);
    }
    is_users = is_users || bytes != 0;
    value = {value.y, value.z, value.w, 0};
  }
  if (!is_users) return;
  const u32 copied =
      check_against_copies(from, address, granule_bytes_of(address, packed), access.kind);
  written = written >> address % 4 & ((1U << access.bytes()) - 1);
  if (access.kind != write && (access.live & ~written) != 0)
    blame_unwritten(&block, peer, address, begin, without_copied(packed, address, copied), written,
                    true);
}

}  // namespace carve::checker
