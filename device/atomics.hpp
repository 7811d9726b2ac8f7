// Operations on shadow memory that a block's threads share. They are PTX because cuda::atomic_ref
// tests each address for local memory. On the host, where tests run one thread, they are plain.
#pragma once

#include "protocol.hpp"

#include <cstring>

namespace carve::checker {

CARVE_HOST_DEVICE u64 load(const u64* at) {
#ifdef __CUDA_ARCH__
  u64 value = 0;
  asm volatile("ld.relaxed.cta.global.b64 %0, [%1];" : "=l"(value) : "l"(at) : "memory");
  return value;
#else
  return *at;
#endif
}

CARVE_HOST_DEVICE void store_release(u64* at, u64 value) {
#ifdef __CUDA_ARCH__
  asm volatile("st.release.cta.global.b64 [%0], %1;" ::"l"(at), "l"(value) : "memory");
#else
  *at = value;
#endif
}

CARVE_HOST_DEVICE u64 fetch_or_acquire(u64* at, u64 bits) {
  u64 before = 0;
#ifdef __CUDA_ARCH__
  asm volatile("atom.acquire.cta.global.or.b64 %0, [%1], %2;"
               : "=l"(before)
               : "l"(at), "l"(bits)
               : "memory");
#else
  before = *at;
  *at |= bits;
#endif
  return before;
}

CARVE_HOST_DEVICE void raise_to(u64* at, u64 value) {
#ifdef __CUDA_ARCH__
  asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(at), "l"(value) : "memory");
#else
  if (*at < value) *at = value;
#endif
}

CARVE_HOST_DEVICE void set_bits(u64* at, u64 bits) {
#ifdef __CUDA_ARCH__
  asm volatile("red.relaxed.gpu.global.or.b64 [%0], %1;" ::"l"(at), "l"(bits) : "memory");
#else
  *at |= bits;
#endif
}

// ptxas keeps atomicOr and its kin as `atom` where their results are unused, and the next return
// then waits for them.
#ifdef __CUDACC__
// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none
#define CARVE_REDUCTION(name, type, operation, constraint)                                     \
  CARVE_DEVICE void name(type* at, type value) {                                               \
    asm volatile("red.relaxed.gpu.global." operation " [%0], %1;" ::"l"(at), constraint(value) \
                 : "memory");                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
CARVE_REDUCTION(increase, u64, "add.u64", "l")
CARVE_REDUCTION(increase, u32, "add.u32", "r")
CARVE_REDUCTION(raise_to, u32, "max.u32", "r")
CARVE_REDUCTION(set_bits, u32, "or.b32", "r")
CARVE_REDUCTION(keep_bits, u32, "and.b32", "r")
#undef CARVE_REDUCTION
#endif

// Loads 8 or 16 bytes as one. If `is_far`, another multiprocessor may have written them. The
// compiler keeps it in order with other peeks and pokes, but not with plain accesses. Both
// are weak, since a loop with a strong access in it lets a warp's lanes run on in pieces.
template <class T>
CARVE_HOST_DEVICE T peek(const T& at, [[maybe_unused]] bool is_far) {
#ifdef __CUDA_ARCH__
  static_assert(alignof(T) == sizeof(T) && (sizeof(T) == 8 || sizeof(T) == 16));
  u64 words[2] = {};
  // NOLINTBEGIN(bugprone-branch-clone): it does not read the instructions
  if (sizeof(T) == 8 && is_far) {
    asm volatile("ld.global.cg.b64 %0, [%1];" : "=l"(words[0]) : "l"(&at));
  } else if (sizeof(T) == 8) {
    asm volatile("ld.global.b64 %0, [%1];" : "=l"(words[0]) : "l"(&at));
  } else if (is_far) {
    asm volatile("ld.global.cg.v2.b64 {%0, %1}, [%2];" : "=l"(words[0]), "=l"(words[1]) : "l"(&at));
  } else {
    asm volatile("ld.global.v2.b64 {%0, %1}, [%2];" : "=l"(words[0]), "=l"(words[1]) : "l"(&at));
  }
  // NOLINTEND(bugprone-branch-clone)
  T value;
  memcpy(&value, words, sizeof value);
  return value;
#else
  return at;
#endif
}

// For what the thread has just poked, and another may have too. ptxas would not load it.
template <class T>
CARVE_HOST_DEVICE T peek_again(const T& at) {
  static_assert(alignof(T) == sizeof(u64) && sizeof(T) == sizeof(u64));
  const u64 bits = load(reinterpret_cast<const u64*>(&at));
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Stores 8 or 16 bytes as one.
template <class T>
CARVE_HOST_DEVICE void poke(T& at, const T& value) {
#ifdef __CUDA_ARCH__
  static_assert(alignof(T) == sizeof(T) && (sizeof(T) == 8 || sizeof(T) == 16));
  u64 words[2] = {};
  memcpy(words, &value, sizeof value);
  if constexpr (sizeof(T) == 8) {
    asm volatile("st.global.b64 [%0], %1;" ::"l"(&at), "l"(words[0]) : "memory");
  } else {
    asm volatile("st.global.v2.b64 [%0], {%1, %2};" ::"l"(&at), "l"(words[0]), "l"(words[1])
                 : "memory");
  }
#else
  at = value;
#endif
}

constexpr u32 sector_bytes = 32;
constexpr u32 most_warmed = 10;  // sectors; a shadow has so many to spare at its end

// Loads a word of each sector, all at once, so that code which goes on to read them one after
// another waits only once. On Hopper, prefetch.global.L1 brings nothing nearer than L2.
template <u32... Sectors, class... Places>
CARVE_HOST_DEVICE void warm([[maybe_unused]] const Places*... at) {
#ifdef __CUDA_ARCH__
  u32 all = 0;
  const auto load_words = [&](const void* first, u32 sectors) {
#pragma unroll
    for (u32 each = 0; each < sectors; ++each) {
      u32 word = 0;
      asm volatile("ld.global.b32 %0, [%1];"
                   : "=r"(word)
                   : "l"(static_cast<const char*>(first) + each * sector_bytes));
      all ^= word;
    }
  };
  (load_words(at, Sectors), ...);
  if (all == 0x9E3779B1) __nanosleep(0);  // or ptxas would drop the loads
#endif
}

// nvcc would load the zeros of `poke(at, {})` from global memory.
template <class T>
CARVE_HOST_DEVICE void wipe(T& at) {
  T zeros;
  memset(&zeros, 0, sizeof zeros);
  poke(at, zeros);
}

// Whether the whole warp is here with the same key, so that one lane can act for all.
template <class Key>
CARVE_HOST_DEVICE bool is_unanimous([[maybe_unused]] Key key) {
#ifdef __CUDA_ARCH__
  int all_same = 0;
  if (__activemask() == 0xFFFFFFFF) __match_all_sync(0xFFFFFFFF, key, &all_same);
  return all_same != 0;
#else
  return false;
#endif
}

// By a whole warp, which also makes its lanes' stores visible to each other.
CARVE_HOST_DEVICE u32 lanes_where(bool holds) {
#ifdef __CUDA_ARCH__
  __syncwarp();
  return __ballot_sync(0xFFFFFFFF, holds);
#else
  return holds ? 1 : 0;
#endif
}

CARVE_HOST_DEVICE u32 lowest_bit(u32 mask) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(mask)) - 1;
#else
  return __builtin_ctz(mask);
#endif
}

CARVE_HOST_DEVICE u32 highest_bit(u32 mask) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(mask));
#else
  return 31 - __builtin_clz(mask);
#endif
}

template <class Visit>
CARVE_HOST_DEVICE void for_each_bit(u32 mask, Visit visit) {
  CARVE_DO_NOT_UNROLL
  for (; mask != 0; mask &= mask - 1) visit(lowest_bit(mask));
}

CARVE_HOST_DEVICE constexpr bool has_bit(u32 mask, u32 bit) { return (mask >> bit & 1) != 0; }

}  // namespace carve::checker
