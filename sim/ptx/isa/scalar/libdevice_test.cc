#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/testing/harness.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// Calls an extern as compilers do, and returns its result.
template <typename T, typename... Arguments>
T Call(std::string_view name, Arguments... arguments) {
  std::string formals;
  std::string setup;
  std::string actuals;
  for (const size_t bytes : {sizeof(Arguments)...}) {
    const char* comma = formals.empty() ? "" : ", ";
    const size_t id = formals.size();
    formals += Format("{}.param .b{} p{}", comma, 8 * bytes, id);
    setup += Format(
        ".param .b{0} a{1}; .reg .b{0} r{1}; ld.param.b{0} r{1}, [p{1}];"
        "st.param.b{0} [a{1}], r{1};",
        8 * bytes, id);
    actuals += Format("{}a{}", comma, id);
  }
  Harness harness;
  const uint64_t out = harness.Upload(std::vector<T>(1));
  EXPECT_EQ(harness.Run(Format(R"(
      .extern .func (.param .b{0} r) {1}({2});
      .entry k(.param .u64 out, {2}) {{
        .param .b{0} result; .reg .b{0} value; .reg .b64 at; {3}
        call.uni (result), {1}, ({4});
        ld.param.b{0} value, [result];
        ld.param.u64 at, [out];
        st.global.b{0} [at], value;
      }})",
                               8 * sizeof(T), name, formals, setup, actuals),
                        {}, {out, arguments...}),
            "");
  return harness.Download<T>(out)[0];
}

TEST(LibdeviceTest, ServesEachShapeInBothPrecisions) {
  EXPECT_EQ(Call<float>("__nv_expf", 1.0F), std::numbers::e_v<float>);
  EXPECT_EQ(Call<double>("__nv_log", 2.0), std::numbers::ln2);
  EXPECT_EQ(Call<float>("__nv_fmodf", 7.5F, 2.0F), 1.5F);
  EXPECT_EQ(Call<double>("__nv_atan2", 0.0, -1.0), std::numbers::pi);
  EXPECT_EQ(Call<float>("__nv_powif", -2.0F, -3), -0.125F);
  EXPECT_EQ(Call<double>("__nv_ldexp", 3.0, 4), 48);
  EXPECT_EQ(Call<int32_t>("__nv_isinff", -HUGE_VALF), 1);
  EXPECT_EQ(Call<int32_t>("__nv_isnand", 1.0), 0);
  EXPECT_EQ(Call<int32_t>("__nv_abs", -5), 5);
  EXPECT_EQ(Call<int64_t>("__nv_llabs", -(int64_t{1} << 40)), int64_t{1} << 40);
  EXPECT_EQ(Call<float>("__nv_fmaf", 1 + 0x1p-23F, 1 - 0x1p-23F, -1.0F),
            -0x1p-46F);
}

TEST(LibdeviceTest, TreatsZerosAndNansAsTheGpuDoes) {
  constexpr float kNan = std::numeric_limits<float>::signaling_NaN();
  EXPECT_EQ(Call<uint32_t>("__nv_sqrtf", -1.0F), 0x7FFFFFFF);
  EXPECT_EQ(Call<float>("__nv_fmaxf", kNan, 2.0F), 2);
  EXPECT_EQ(Call<float>("__nv_fminf", 2.0F, kNan), 2);
  EXPECT_EQ(Call<uint32_t>("__nv_fmaxf", -0.0F, 0.0F), 0);
  EXPECT_EQ(Call<uint32_t>("__nv_fminf", 0.0F, -0.0F), 0x80000000);
}

TEST(LibdeviceTest, SincosStoresThroughItsPointers) {
  Harness harness;
  const uint64_t out = harness.Upload(std::vector<double>(2));
  constexpr std::string_view kPtx = R"(
      .extern .func __nv_sincos(.param .b64 x, .param .b64 s, .param .b64 c);
      .entry k(.param .u64 sine, .param .u64 cosine) {
        .reg .b64 r;
        .param .b64 x, s, c;
        st.param.f64 [x], 0.5;
        ld.param.u64 r, [sine];   st.param.b64 [s], r;
        ld.param.u64 r, [cosine]; st.param.b64 [c], r;
        call __nv_sincos, (x, s, c);
      })";
  ASSERT_EQ(harness.Run(kPtx, {}, {out, out + 8}), "");
  EXPECT_THAT(harness.Download<double>(out),
              testing::ElementsAre(testing::DoubleEq(0.479425538604203),
                                   testing::DoubleEq(0.8775825618903728)));
  EXPECT_THAT(harness.Run(kPtx, {}, {out, out + 16}),
              testing::StartsWith("out-of-bounds"));
}

}  // namespace
}  // namespace mgpu::sim::ptx
