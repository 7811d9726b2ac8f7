// access_writer's part for ldmatrix, stmatrix and wmma.
#include "accesses.hpp"

#include <algorithm>

namespace carve::rewriter {

using detail::join;
using ptx::spell;
using ptx::statement;

// The warp acts as one, so its own lanes cannot race with it. Each lane checks some 16 bytes.
void access_writer::rewrite_collective(int at) const {
  const statement& one = function_.body[at];
  if (work_.traced.may_touch_shared(at)) {
    const bool meets_others = may_race(at) || work_.is_beside_copies();
    check_space(work_, at, function_.steps[at].op.address, site_of(at));
    if (meets_others) work_.hook(at, "carve_warp_barrier", whole_warp);
    if (function_.steps[at].op.does == action::matrix) {
      out_.line("mov.u32 %carve_a, %laneid");
      check_piece(at, one.has(".x4") ? 32 : one.has(".x2") ? 16 : 8, 16, {});
    } else {
      check_fragment(at);
    }
    if (meets_others) work_.hook(at, "carve_warp_barrier", whole_warp);
  }
  out_.text += ptx::write(one);
}

void access_writer::check_fragment(int at) const {
  const statement& one = function_.body[at];
  const auto [rows, columns, bits] = shape_of(one);
  const int row_bytes = columns * bits / 8;
  const int bytes = std::min(row_bytes, 16);
  const int pieces_per_row = row_bytes / bytes;
  const std::string stride = one.operands.size() > 2 ? spell(one.operands[2]) : join(columns);
  for (int first = 0; first < rows * pieces_per_row; first += 32) {
    out_.line("mov.u32 %carve_a, %laneid;\nadd.u32 %carve_a, %carve_a, ", first);
    out_.line("mov.u32 %carve_b, ", stride, ";\nmul.lo.s32 %carve_b, %carve_b, ", bits);
    out_.line("shr.s32 %carve_b, %carve_b, 3;\ndiv.u32 %carve_flag, %carve_a, ", pieces_per_row);
    out_.line("mul.lo.s32 %carve_b, %carve_b, %carve_flag");
    out_.line("rem.u32 %carve_flag, %carve_a, ", pieces_per_row);
    out_.line("mad.lo.s32 %carve_b, %carve_flag, ", bytes, ", %carve_b");
    check_piece(at, rows * pieces_per_row, bytes, "%carve_b");
  }
}

// The piece's number is in %carve_a.
void access_writer::check_piece(int at, int pieces, int bytes, std::string_view offset) const {
  out_.begin(at);
  out_.line("setp.lt.u32 %carve_test, %carve_a, ", pieces);
  out_.only_if("%carve_test");
  check(at, covering(bytes, function_.steps[at].op.reads), offset);
}

}  // namespace carve::rewriter
