// The warning of an integer division by zero.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "runtime/testing/collecting_sink.h"
#include "sim/ptx/testing/harness.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using ::testing::SizeIs;

// `body` is line 2. It has the thread's index in %t and a parameter of 0 in %z,
// and %q is stored afterwards.
std::vector<Finding> FindingsOf(std::string_view body) {
  CollectingSink sink;
  Harness harness;
  harness.sink = &sink;
  const std::string ptx = Format(
      ".entry k(.param .u64 out, .param .u32 zero) {{ "
      ".reg .b64 %out, %w; .reg .b32 %t, %z, %q, %r; .reg .b16 %h; "
      ".reg .pred %p, %s; ld.param.u64 %out, [out]; ld.param.u32 %z, [zero]; "
      "mov.u32 %t, %tid.x; mov.u32 %q, 0;\n{}\nst.global.u32 [%out], %q; }}",
      body);
  EXPECT_EQ(harness.Run(ptx, {.block = {40}}, {harness.Allocate(4), 0}), "");
  return sink.findings();
}

TEST(DivisionTest, AUsedResultWarnsAtItsDivision) {
  for (const char* body : {
           "div.u32 %q, 7, %t;",
           "rem.s32 %q, 7, %z;",
           "div.s32 %r, 7, 0; add.u32 %q, %r, %t;",
           "cvt.u64.u32 %w, %t; div.s64 %w, 7, %w; cvt.u32.u64 %q, %w;",
           "add.u32 %r, %t, 65536; cvt.u16.u32 %h, %r; div.u16 %h, 7, %h; "
           "cvt.u32.u16 %q, %h;",
           "div.u32 %r, 7, %t; setp.eq.u32 %p, %r, 1; @%p bra on; mov.u32 %q, "
           "1; on:",
           "div.u32 %r, 7, %t; setp.lt.u32 %p, %t, 5; selp.b32 %q, %r, 0, %p;",
           "div.u32 %r, 7, %t; setp.lt.u32 %p, %t, 5; @%p st.global.u32 "
           "[%out], %r;",
       }) {
    SCOPED_TRACE(body);
    const std::vector<Finding> found = FindingsOf(body);
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_EQ(found[0].kind, Kind::kArithmetic);
    EXPECT_EQ(found[0].severity, Severity::kWarning);
    EXPECT_EQ(found[0].notes.at(0).in_kernel.site, 2);
  }
}

TEST(DivisionTest, AnIdleThreadOrADiscardedResultIsNoFinding) {
  for (const char* body : {
           "add.u32 %r, %t, 1; div.u32 %q, 7, %r;",
           "setp.ne.u32 %p, %t, 0; @%p div.u32 %q, 7, %t;",
           "div.u32 %r, 7, %t;",
           "div.u32 %r, 7, %t; add.u32 %r, %r, 1; setp.ne.u32 %p, %t, 0; "
           "selp.b32 %q, %r, 0, %p;",
           "div.u32 %q, 7, %t; setp.eq.u32 %p, %t, 0; @%p mov.u32 %q, 0;",
           "div.u32 %r, 7, %t; setp.ne.u32 %p, %t, 0; @%p st.global.u32 "
           "[%out], %r;",
           "div.u32 %r, 7, %t; mul.lo.u32 %q, %r, %t;",
           "div.u32 %r, 7, %t; setp.gt.u32 %p, %r, 1; setp.ne.u32 %s, %t, 0; "
           "and.pred %p, %p, %s; @%p mov.u32 %q, 1;",
           "div.u32 %r, 7, %t; setp.gt.u32 %p, %r, 1; setp.eq.u32 %s, %t, 0; "
           "or.pred %p, %p, %s; @%p mov.u32 %q, 1;",
           "again: div.u32 %r, 7, %z; add.u32 %z, %z, 1; setp.lt.u32 %p, %z, "
           "2; @%p bra again; mov.u32 %q, %r;",
           "mov.b32 %r, 0; div.rn.f32 %q, %t, %r;",
       }) {
    SCOPED_TRACE(body);
    EXPECT_THAT(FindingsOf(body), SizeIs(0));
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx
