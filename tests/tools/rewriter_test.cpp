// What the rewriter decides about each instruction, read back from the calls that it adds.
#include <protocol.hpp>
#include <ptx/module.hpp>
#include <rewriter/rewrite.hpp>
#include <runtime/coverage.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

namespace carve {
namespace {

using checker::footprint;
using testing::ElementsAre;
using testing::HasSubstr;

std::string module_with(const std::string& body, const std::string& before = "") {
  return R"(.version 9.0 .target sm_90 .address_size 64
    .global .align 8 .b8 carve_module_state[48];
    .file 1 "app.cu" .file 2 "/opt/include/cub/block.cuh"
    .extern .shared .align 16 .b8 dynamic[];)" +
         before + R"(
    .entry kernel() {
    .reg .pred %p<9>; .reg .b16 %h<9>; .reg .b32 %r<20>; .reg .b64 %rd<9>;
    .shared .align 16 .b8 a[64]; .shared .align 4 .u32 b[4][2];
    .loc 1 1 0 mov.u32 %r0, %tid.x; mov.u32 %r1, a; add.s32 %r2, %r1, %r0;
  )" + body +
         " ret; }";
}

rewriter::rewritten rewritten(const std::string& body, const std::string& before = "") {
  return rewriter::rewrite(module_with(body, before), {".version 9.0"});
}

struct hook_call {
  std::string name;
  footprint access;
  std::string extent;
  std::string arguments = {};
};

// But for those at the kernel's start and end.
std::vector<hook_call> calls_in(const std::string& body) {
  const std::string text = rewritten(body).ptx;
  const ptx::module whole = ptx::read(text);
  std::vector<hook_call> calls;
  for (const ptx::statement& one : whole.items.back().body) {
    if (one.opcode != "call" || one.operands.size() != 2 ||
        one.operands[0][0].text.starts_with("carve_leave"))
      continue;
    const std::vector<ptx::tokens> arguments = ptx::elements(one.operands[1]);
    // The hooks for words do what the others do.
    const std::string name = ptx::spell(one.operands[0]).substr(6);
    calls.push_back({name.substr(0, name.find("_word")), {}, ""});
    calls.back().arguments = ptx::spell(one.operands[1]);
    if (arguments.size() < 5) continue;
    calls.back().access = footprint::unpack(ptx::integer(arguments[2]).value_or(0));
    calls.back().extent = ptx::spell(arguments[4]);
  }
  return calls;
}

std::vector<std::string> hooks_in(const std::string& body) {
  std::vector<std::string> names;
  for (const hook_call& each : calls_in(body)) names.push_back(each.name);
  return names;
}

bool is_checked_late(const std::string& body) {
  return rewritten(body).ptx.find("%carve_due0") != std::string::npos;
}

const std::string use_r3 = "add.s32 %r9, %r3, 1; st.global.u32 [%rd0], %r9;";
const std::string anywhere = std::to_string(checker::whole_allocation);

std::string extent_after(const std::string& setting_r4) {
  return calls_in(setting_r4 + "ld.shared.u32 %r3, [%r4];" + use_r3).back().extent;
}

TEST(Origins, FollowArithmeticAndScopes) {
  EXPECT_EQ(extent_after("xor.b32 %r5, %r2, 16; and.b32 %r4, %r5, -16;"), "64");
  EXPECT_EQ(extent_after("mov.u32 %r5, b; mad.lo.s32 %r4, %r0, 4, %r5;"), "32");
  EXPECT_EQ(
      extent_after("{ .reg .b32 t; mov.u32 t, b; } { .reg .b32 t; mov.u32 t, a; mov.u32 %r4, t; }"),
      "64");
  EXPECT_EQ(extent_after("mov.u32 %r4, dynamic; L: add.s32 %r4, %r4, 4; @%p0 bra L;"),
            "%carve_extent");
}

TEST(Origins, GiveUpWhereAnAddressMayBeInAnotherArray) {
  EXPECT_EQ(extent_after("mov.u32 %r5, b; selp.b32 %r4, %r2, %r5, %p0;"), anywhere);
  EXPECT_EQ(extent_after("mov.u32 %r5, b; sub.s32 %r6, %r5, %r1; shr.s32 %r7, %r6, 2;"
                         "shl.b32 %r8, %r7, 2; add.s32 %r4, %r2, %r8;"),
            anywhere);
}

TEST(Origins, SkipOtherSpacesAndRefuseAGenericPointerAsShared) {
  EXPECT_THAT(hooks_in("cvta.local.u64 %rd1, %rd0; st.u32 [%rd1], 0;"), ElementsAre());
  const std::string generic = "cvt.u64.u32 %rd1, %r2; cvta.shared.u64 %rd2, %rd1;";
  EXPECT_THAT(hooks_in(generic + "cvt.u32.u64 %r4, %rd2; st.shared.u32 [%r4], 0;"),
              ElementsAre("refuse", "store"));
  EXPECT_THAT(hooks_in(generic + "cvta.to.shared.u64 %rd3, %rd2; st.shared.u32 [%rd3], 0;"),
              ElementsAre("store"));
}

TEST(Reads, CoverOnlyTheBytesThatAreWanted) {
  const footprint vector = calls_in(
                               "ld.shared.v4.u32 {%r3, %r4, %r5, %r6}, [%r2];"
                               "st.global.u32 [%rd0], %r5;" +
                               use_r3)[0]
                               .access;
  EXPECT_EQ(vector.live, 0x0F0FU);
  EXPECT_EQ(vector.used, 0x000FU);
  EXPECT_EQ(
      calls_in("ld.shared.u32 %r4, [%r2]; shr.u32 %r5, %r4, 8; and.b32 %r3, %r5, 255;" + use_r3)[0]
          .access.used,
      2U);
  EXPECT_THAT(
      hooks_in(
          ".pragma \"used_bytes_mask 0\"; ld.shared.u32 %r3, [%r2]; st.global.u32 [%rd0], %r3;"),
      ElementsAre());
}

TEST(Masks, AnActiveMaskGainsTheLanesOwnBit) {
  EXPECT_THAT(rewritten("st.shared.u32 [%r2], 1; @!%p1 activemask.b32 %r3;").ptx,
              HasSubstr("%lanemask_eq;\n@!%p1 or.b32 %r3, %r3, %carve_a;"));
}

TEST(Reads, ACopyKnowsItsNeighbours) {
  const auto calls = calls_in(
      "ld.shared.u32 %r3, [%r2]; ld.shared.u32 %r4, [%r2+4]; ld.shared.u32 %r5, [%r2+12];"
      "st.global.v2.u32 [%rd0], {%r3, %r4}; st.global.u32 [%rd1], %r5;");
  EXPECT_EQ(calls[0].access.copy_to, 4U);
  EXPECT_EQ(calls[1].access.copy_from, 4U);
  EXPECT_EQ(calls[2].access.copy_from, 0U);
}

TEST(Reads, ASpeculativeLoadCountsOnlyWhereItIsSelected) {
  const std::string select =
      "add.s32 %r5, %r4, 1; setp.eq.s32 %p1, %r0, 0; selp.b32 %r3, %r5, 0, %p1;" + use_r3;
  EXPECT_TRUE(is_checked_late("ld.shared.u32 %r4, [a];" + select));
  EXPECT_FALSE(is_checked_late("ld.shared.u32 %r4, [%r2];" + select));
  EXPECT_FALSE(is_checked_late("ld.shared.u32 %r4, [a]; bar.sync 0;" + select));
}

TEST(Reads, ASpeculativeLoadMayLeaveItsLoopButPassNoBarrier) {
  const auto is_late = [](const std::string& in_loop) {
    return is_checked_late(
        "ld.shared.u32 %r4, [a]; L: setp.eq.s32 %p1, %r0, 0; selp.b32 %r3, %r4, 0, %p1;" + use_r3 +
        in_loop + "@%p0 bra L;");
  };
  EXPECT_TRUE(is_late("st.shared.u32 [b], 0;"));
  EXPECT_FALSE(is_late("st.shared.u32 [%r2], 0;"));
  EXPECT_FALSE(is_late("bar.sync 0;"));
}

TEST(Reads, ASpeculativeLoadInARunningSumCountsWhereTheSumIsSelected) {
  const auto waits_for_select = [](const std::string& after_loop) {
    const std::string loop =
        "ld.shared.u32 %r4, [a]; mov.u32 %r5, 0; mov.u32 %r6, %r5;"
        "L: setp.eq.s32 %p1, %r0, 0; selp.b32 %r3, %r5, 0, %p1;" +
        use_r3 + "add.s32 %r5, %r5, %r4; @%p0 bra L;";
    return rewritten(loop + after_loop).ptx.find("%carve_test, %p1") != std::string::npos;
  };
  EXPECT_TRUE(waits_for_select(""));
  EXPECT_FALSE(waits_for_select("st.global.u32 [%rd1], %r5;"));
}

TEST(Addresses, MayHoldConstantExpressions) {
  EXPECT_THAT(rewritten("st.shared.u32 [%r2 + 3*4 - (1 << 3)/2 + -1], 0;").ptx,
              HasSubstr("%carve_address, 7;"));
}

TEST(Fusion, AProductFollowsTheCheckBeforeItsSum) {
  EXPECT_THAT(rewritten("mul.f32 %r4, %r0, %r0; ld.shared.f32 %r3, [%r2]; sub.f32 %r5, %r4, %r3; "
                        "st.global.f32 [%rd0], %r5;")
                  .ptx,
              HasSubstr("[%r2];\nmul.f32 %r4, %r0, %r0;\nsub.f32"));
}

TEST(Idioms, OnlyAPolledVolatileIsAtomic) {
  const auto kind = [](const std::string& in_loop) {
    return calls_in("L: ld.volatile.shared.u32 %r3, [%r4]; setp.eq.s32 %p1, %r3, 0;" + in_loop +
                    "@%p1 bra L;")[0]
        .access.kind;
  };
  EXPECT_EQ(kind(""), checker::atomic_read);
  EXPECT_EQ(kind("add.s32 %r4, %r4, 4;"), checker::read);
}

TEST(Idioms, APollsAddressMayBeWorkedOutInItsLoop) {
  const auto kind = [](const std::string& in_loop) {
    return calls_in(
               "L: shl.b32 %r5, %r0, 2; add.s32 %r4, %r1, %r5;"
               "ld.volatile.shared.u32 %r3, [%r4]; setp.eq.s32 %p1, %r3, 0;" +
               in_loop + "@%p1 bra L;")[0]
        .access.kind;
  };
  EXPECT_EQ(kind(""), checker::atomic_read);
  EXPECT_EQ(kind("add.s32 %r0, %r0, 1;"), checker::read);
}

TEST(Intervals, AReadIsRecordedOnlyIfAWriteMayShareItsInterval) {
  const std::string write = "st.shared.u32 [%r2], 0;";
  const std::string read = "ld.shared.u32 %r3, [%r2];" + use_r3;
  const auto last = [](const std::string& body) { return hooks_in(body).back(); };
  EXPECT_EQ(last(write + read), "access");
  EXPECT_EQ(last("@%p0 bra END;" + write + "bar.sync 0;" + read + "END:"), "access_alone");
  EXPECT_EQ(last("st.shared.u32 [b], 0;" + read), "access_alone");
  EXPECT_EQ(last("L:" + write + "bar.sync 0;" + read + "@%p0 bra L;"), "access");
  EXPECT_EQ(last(write + "@%p0 bar.sync 0;" + read), "access");
  EXPECT_EQ(last(write + "bar.sync 1, 64;" + read), "access");
  EXPECT_EQ(last(write + ".pragma \"carve_private\"; bar.sync 0;" + read), "access");
  EXPECT_EQ(last("@%p0 bra L; barrier.sync 0;" + write + "ret; L: barrier.sync 0;" + read),
            "access");
}

TEST(Intervals, ABarrierIsComparedOnlyIfAnotherMayBeReached) {
  EXPECT_THAT(hooks_in("bar.sync 0; .loc 1 2 0 bar.sync 0;"),
              ElementsAre("pass_block_barrier", "pass_block_barrier"));
  EXPECT_THAT(hooks_in("@%p0 bra L; bar.sync 0; ret; L: .loc 1 2 0 bar.sync 0;"),
              testing::Contains("arrive_at_block_barrier").Times(2));
}

TEST(Catalog, KeepsInlinedFramesThroughItsText) {
  const detail::catalog known = detail::parse_catalog(
      to_text(rewritten(".loc 1 7 1 .loc 2 30 1, function_name f, inlined_at 1 7 1"
                        " .loc 2 90 1, function_name g, inlined_at 2 30 1 st.shared.u32 [%r2], 0;")
                  .known));
  using testing::FieldsAre;
  EXPECT_THAT(known.sites.back().frames,
              ElementsAre(FieldsAre(1, 90), FieldsAre(1, 30), FieldsAre(0, 7)));
  EXPECT_THAT(known.files, ElementsAre(FieldsAre("app.cu", false),
                                       FieldsAre("/opt/include/cub/block.cuh", true)));
}

detail::coverage coverage_of(const std::string& body, const std::string& before = "",
                             bool reads_maps = true) {
  const detail::catalog known = rewritten(body, before).known;
  detail::call_graph calls;
  calls.add(known);
  return calls.coverage_of(known, known.functions.back(), reads_maps);
}

TEST(Coverage, WhatIsNotModelledSwitchesOffWhatItCouldFalsify) {
  using namespace checker;
  EXPECT_EQ(coverage_of("").flags, is_checked | checks_races | checks_unwritten);
  const std::string waiting = ".func wait() { mbarrier.inval.shared.b64 [0]; ret; }";
  EXPECT_TRUE(coverage_of("call wait;", waiting).flags & has_mbarriers);
  const detail::coverage mixed = coverage_of("call wait; novelty.b32 [%r2], 0;", waiting);
  EXPECT_EQ(mixed.flags, is_checked | has_handoffs | has_ticks | has_note);
  EXPECT_THAT(mixed.note, HasSubstr("races, mbarriers, copies in flight and unwritten reads."));
  EXPECT_THAT(coverage_of("novelty.b32 [%r2], 0;").note,
              HasSubstr("novelty; and therefore races and unwritten"));
  EXPECT_THAT(coverage_of("call far;", ".extern .func far();").note,
              HasSubstr("far (not built by carve-nvcc)"));
}

TEST(Coverage, TensorCopiesAreLeftOutIfTheirMapsCannotBeRead) {
  const std::string store =
      "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%rd0, {0}], [%r2];";
  EXPECT_EQ(coverage_of(store).note, "");
  const detail::coverage blind = coverage_of(store, "", false);
  EXPECT_EQ(blind.flags, checker::is_checked | checker::has_note);
  EXPECT_THAT(blind.note, HasSubstr("tensor maps cannot be read"));
}

TEST(Copies, TheSourceSizeIsNoCachePolicyAndMayBeAPredicate) {
  const auto last_arguments = [](const std::string& modifier, const std::string& rest) {
    return calls_in("cp.async.ca.shared.global" + modifier + " [%r2], [%rd0], 8" + rest + ";")
        .back()
        .arguments;
  };
  EXPECT_THAT(last_arguments(".L2::cache_hint", ", %rd1"), testing::EndsWith(", 8)"));
  EXPECT_THAT(last_arguments(".L2::cache_hint", ", %r5, %rd1"), testing::EndsWith(", %r5)"));
  EXPECT_THAT(last_arguments("", ", %p1"), testing::EndsWith(", %carve_b)"));
}

TEST(Copies, WaitingForAllCommitsFirstAndAGlobalFenceIsNone) {
  const std::string copy = "cp.async.cg.shared.global [%r2], [%rd0], 16;";
  EXPECT_THAT(hooks_in(copy + "cp.async.wait_all; fence.proxy.async.global; fence.proxy.async;"),
              ElementsAre("cp_async", "commit_copies", "wait_for_copies", "proxy_fence"));
}

TEST(Copies, EvenlySpacedReadsAreCheckedTogetherUpToAWaitOrANewBase) {
  const auto load = [](int offset) {
    return "ld.shared.u32 %r3, [%r2+" + std::to_string(offset) + "];" + use_r3;
  };
  const auto runs_in = [](const std::string& reads) {  // the span and the stride of each
    const std::string text = rewritten("cp.async.ca.shared.global [%r2], [%rd0], 4;" + reads).ptx;
    const std::regex call("_copies, .%carve_block, %carve_thread, %carve_address, (\\d+, \\d+)");
    return std::vector<std::string>(std::sregex_token_iterator(text.begin(), text.end(), call, 1),
                                    {});
  };
  EXPECT_THAT(runs_in(load(32) + load(8) + load(0) + load(64) + load(40)),
              ElementsAre("64, 32", "32, 32"));
  EXPECT_THAT(runs_in(load(0) + load(8) + "cp.async.wait_all;" + load(16)),
              ElementsAre("8, 8", "0, 4"));
  EXPECT_THAT(runs_in(load(0) + "add.s32 %r2, %r2, 4;" + load(8)), ElementsAre("0, 4", "0, 4"));
}

const std::string bulk_store = "cp.async.bulk.global.shared::cta.bulk_group [%rd0], [%r2], 16;";

TEST(Copies, ReadsOffOneBaseMakeOneListWhateverTheirOffsets) {
  const auto load = [](int offset) {
    return "ld.shared.u32 %r3, [%r2+" + std::to_string(offset) + "];" + use_r3;
  };
  const std::string text =
      rewritten(load(20) + load(8) + load(12) + load(2) + bulk_store + load(16)).ptx;
  EXPECT_THAT(text,
              testing::ContainsRegex("carve_reads[0-9][[]6] = [{]0, [0-9]+, 4, [0-9]+, 12, "));
  EXPECT_THAT(text, HasSubstr("%carve_listed<4>"));
}

TEST(Copies, AWarpMeetsAgainAfterADetourOnlyIfNothingInItWaits) {
  const auto meets = [](const std::string& body) {
    return rewritten(body).ptx.find("movmatrix") != std::string::npos;
  };
  EXPECT_TRUE(meets("@%p0 " + bulk_store));
  EXPECT_TRUE(meets("@%p0 bra L; @%p1 bra L;" + bulk_store + "L:"));
  EXPECT_FALSE(meets(bulk_store));
  for (const char* wait : {"M: @%p1 bra M;", "bar.warp.sync 1;", "@%p1 ret;", "bar.sync 1, 32;",
                           "mbarrier.try_wait.parity.shared.b64 %p1, [%r2], 0;"}) {
    EXPECT_FALSE(meets("@%p0 bra L;" + bulk_store + wait + "L:")) << wait;
  }
  EXPECT_FALSE(meets("@%p1 bra M; bar.sync 0; @%p0 bra L; M:" + bulk_store + "L:"));
}

TEST(Mbarriers, AnArrivalIsIdleOnlyStraightAfterABarrierOfTheWholeWarp) {
  const auto is_idle = [](const std::string& before) {
    const std::string arguments =
        calls_in(before + "mbarrier.arrive.shared.b64 _, [%r2]; L:").back().arguments;
    return (std::stoul(arguments.substr(arguments.find(',') + 1)) &
            checker::follows_warp_barrier) != 0;
  };
  EXPECT_TRUE(is_idle("bar.warp.sync -1; @%p0 bra L;"));
  EXPECT_TRUE(is_idle("wgmma.wait_group.sync.aligned 0;"));
  EXPECT_FALSE(is_idle("bar.warp.sync 3;"));
  EXPECT_FALSE(is_idle("@%p0 bar.warp.sync -1;"));
  EXPECT_FALSE(is_idle("bar.warp.sync -1; st.shared.u32 [%r2], 0;"));
  EXPECT_FALSE(is_idle("@%p0 bra M; bar.warp.sync -1; M:"));
  EXPECT_FALSE(is_idle(".pragma \"carve_private\"; bar.warp.sync -1;"));
}

TEST(Wgmma, ARunIsCheckedAsOneWhereItsDescriptorsCanBeWorkedOutFirst) {
  const auto runs_with = [](const std::string& between) {
    const auto product = [](const std::string& descriptor) {
      return "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r3, %r4}, %rd0, " + descriptor +
             ", 1, 1, 1, 0, 0;";
    };
    const std::string text = rewritten(product("%rd1") + between + product("%rd2")).ptx;
    return text.find("carve_wgmma_quickly") == text.rfind("carve_wgmma_quickly") ? 1 : 2;
  };
  EXPECT_EQ(runs_with(""), 1);
  EXPECT_EQ(runs_with("add.s64 %rd3, %rd1, 1; add.s64 %rd2, %rd3, 1;"), 1);
  EXPECT_EQ(runs_with("add.s64 %rd2, %rd2, 2;"), 2);
  EXPECT_EQ(runs_with("ld.param.u64 %rd2, [%rd3];"), 2);
  EXPECT_EQ(runs_with("wgmma.commit_group.sync.aligned;"), 2);
  EXPECT_EQ(runs_with("again: @%p1 bra again;"), 2);
}

TEST(Wgmma, OnlySixteenBitOperandsAreTransposed) {
  const auto shape_of = [](const std::string& types, const std::string& rest) {
    return calls_in("wgmma.mma_async.sync.aligned.m64n8k" + types +
                    " {%r3, %r4}, %rd0, %rd1 + 2, 1, 1, 1" + rest + ";")
        .back()
        .arguments;
  };
  const auto with = [](bool a, bool b) {
    return testing::StartsWith("(%carve_block, " +
                               std::to_string(checker::product{8, true, a, b}.packed()) + ", ");
  };
  EXPECT_THAT(shape_of("16.f16.f16.f16", ", 0, 1"), with(false, true));
  EXPECT_THAT(shape_of("32.f16.e4m3.e5m2", ""), with(false, false));
}

TEST(Mbarriers, EachFormCountsItsOwnArrivalsAndBytes) {
  const auto counts = [](const std::string& form) { return calls_in(form).back().arguments; };
  using testing::EndsWith;
  EXPECT_THAT(counts("mbarrier.arrive.shared.b64 _, [%r2];"), EndsWith(" 1, 0, 0)"));
  EXPECT_THAT(counts("mbarrier.arrive.shared.b64 _, [%r2], 32;"), EndsWith(" 32, 0, 0)"));
  EXPECT_THAT(counts("mbarrier.arrive.expect_tx.shared.b64 _, [%r2], 32;"), EndsWith(" 1, 32, 0)"));
  EXPECT_THAT(counts("mbarrier.arrive.shared.b64 _, [%r2], %r0+1;"),
              EndsWith(" %carve_number, 0, 0)"));
  EXPECT_THAT(counts("mbarrier.complete_tx.shared.b64 [%r2], 32;"), EndsWith(" 0, 0, 32)"));
  EXPECT_THAT(counts("cp.async.mbarrier.arrive.shared.b64 [%r2];"), EndsWith(" 0, 0, 0)"));
  EXPECT_THAT(counts("cp.async.mbarrier.arrive.noinc.shared.b64 [%r2];"), EndsWith(" 1, 0, 0)"));
}

TEST(UncheckedBody, HasItsOwnLabelsAndNoChecks) {
  const std::string text = rewritten("L: st.shared.u32 [%r2], 1; @%p0 bra L;").ptx;
  const std::string second = text.substr(text.find("$carve_unchecked:"));
  EXPECT_THAT(second, HasSubstr("st.shared.u32 [%r2], 1;"));
  EXPECT_THAT(second, HasSubstr("bra L_unchecked;"));
  EXPECT_THAT(second, testing::Not(testing::AnyOf(HasSubstr("call"), HasSubstr(".shared .align"))));
}

TEST(StandardCalls, AreAskedForInOneKernelAndNeverBesideWgmma) {
  const char* checker = R"(.version 9.0
    .func carve_enter() { .reg .b64 %rd0; mov.u64 %rd0, carve_enter; ret; }
    .func carve_wgmma() { ret; })";
  const auto takers = [&](const std::string& body) {
    const char* shorter = ".entry shorter() { st.shared.u32 [dynamic], 1; ret; }";
    const std::string text = rewriter::rewrite(module_with(body, shorter), {checker}).ptx;
    const ptx::module whole = ptx::read(text);
    std::vector<std::string> names;
    for (const ptx::item& each : whole.items) {
      for (const ptx::statement& one : each.body) {
        if (one.opcode == "mov" && one.operand(1)[0] == "carve_enter")
          names.emplace_back(each.name);
      }
    }
    return names;
  };
  EXPECT_THAT(takers("st.shared.u32 [%r2], 1; st.shared.u32 [%r2+4], 1;"), ElementsAre("kernel"));
  EXPECT_THAT(takers("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
                     " {%r4, %r5, %r6, %r7}, %rd0, %rd1, 1, 1, 1, 0, 0;"),
              ElementsAre());
}

TEST(RegisterCap, KeepsTheKernelsResidentThreads) {
  const auto head = [](int registers, const std::string& body = "") {
    return rewriter::rewrite(module_with(body),
                             {.checker = ".version 9.0", .registers = {{"kernel", registers}}})
        .ptx;
  };
  EXPECT_THAT(head(10), HasSubstr(".maxnreg 32\n"));
  EXPECT_THAT(head(41), HasSubstr(".maxnreg 48\n"));
  EXPECT_THAT(head(72), HasSubstr(".maxnreg 64\n"));
  const std::string copy = "cp.async.cg.shared.global [%r2], [%rd0], 16;";
  EXPECT_THAT(head(10, copy), HasSubstr(".maxnreg 64\n"));
  EXPECT_THAT(head(10, copy + "red.global.add.u32 [%rd0], 1;"), HasSubstr(".maxnreg 32\n"));
  EXPECT_THAT(head(90, "wgmma.fence.sync.aligned;"), HasSubstr(".maxnreg 96\n"));
  EXPECT_THAT(head(255), HasSubstr(".maxnreg 255\n"));
}

}  // namespace
}  // namespace carve
