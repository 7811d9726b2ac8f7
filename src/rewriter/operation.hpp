// What an instruction means to the checker.
#pragma once

#include <ptx/module.hpp>

#include <protocol.hpp>

#include <string>

namespace carve::rewriter {

enum class action : std::uint8_t {
  none,
  access,    // ld, st, atom and red
  matrix,    // ldmatrix and stmatrix
  fragment,  // wmma.load and wmma.store
  block_barrier,
  named_barrier,
  warp_barrier,
  warp_exchange,  // takes a mask, and orders no memory
  active_mask,
  fence,
  call,
  branch,
  finish,   // ret and exit
  copy,     // cp.async in all its forms, st.async and red.async
  product,  // wgmma.mma_async
  group,    // a commit or a wait
  proxy_fence,
  mbarrier,
  cluster_barrier,
  unmodelled,
};

enum class space : std::uint8_t { shared, cluster, generic, global };

struct operation {
  action does = action::none;

  // Of those that touch memory.
  space in = space::global;
  checker::access_kind kind = checker::read;
  std::size_t address = 0;  // which operand; of a copy, the first in shared memory
  int element_bytes = 0;
  int elements = 1;
  bool reads = false;
  bool acquires = false;
  bool releases = false;

  std::uint32_t traits = 0;  // the catalog's

  [[nodiscard]] bool touches_memory() const {
    return does == action::access || does == action::matrix || does == action::fragment;
  }
  [[nodiscard]] bool names_shared_space() const {
    return in == space::shared || in == space::cluster;
  }
  [[nodiscard]] int bytes() const { return element_bytes * elements; }
};

operation classify(const ptx::statement& one);

// The bits of a type's modifier, such as ".f16x2"; 0 for any other modifier.
int type_bits(std::string_view modifier);

// Of the last type that an instruction names.
int type_bits(const ptx::statement& one);

// "cp.async.bulk", for a note.
std::string family(const ptx::statement& one);

// The function's name, or a register's.
std::string_view callee(const ptx::statement& call);

// The toolkit's own, which touch no shared memory, and the checker's.
bool is_builtin(std::string_view function);

// Those of carve's debug checks that report and never return.
bool is_failure(std::string_view function);

struct address_operand {
  const ptx::token* base;  // null if the offset is all there is
  std::int64_t offset;
};

address_operand address_of(const ptx::statement& one, std::size_t operand);

struct matrix_sizes {
  int m;
  int n;
  int k;
};

// From a modifier such as .m64n256k16; zeros if there is none.
matrix_sizes sizes_of(const ptx::statement& one);

// What a wmma instruction covers: rows, as they lie in memory.
struct fragment_shape {
  int rows;
  int columns;
  int element_bits;
};

fragment_shape shape_of(const ptx::statement& wmma);

bool is_cheap_arithmetic(std::string_view opcode);

}  // namespace carve::rewriter
