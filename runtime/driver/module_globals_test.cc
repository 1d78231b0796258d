#include "runtime/driver/module_globals.h"

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include "conformance/kernels/images.h"
#include "runtime/image/fatbin.h"
#include "runtime/image/image.h"
#include "support/text.h"

namespace mgpu::driver {
namespace {

std::string Globals(std::string_view bytes,
                    ImageFormat format = ImageFormat::kPtx) {
  const auto names = ListGlobals({format, bytes});
  return names ? Join(*names, " ") : "unknown";
}

std::string Fatbin() {
  std::ifstream file("runtime/driver/testdata/globals.fatbin");
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(ModuleGlobalsTest, FindsEveryFormOfDeclaration) {
  EXPECT_EQ(Globals(conformance::PtxImage()), "tally_count");
  EXPECT_EQ(Globals(".visible.entry k(){}.global.align 4 .b8 a[4]={1,2,3,4},b;"
                    ".const /* ; */ .v2 .u64 c = {generic(a), 0x10};\r\n"
                    ".extern .global .u32 $d;"),
            "$d a b c");
}

TEST(ModuleGlobalsTest, IgnoresWhatDeclaresNothing) {
  EXPECT_EQ(Globals(R"(// .global .u32 a;
    /* .global .u32 b; */ .file 1 ".global .u32 c;"
    .shared .u32 d;
    .entry k(.param .u64 .ptr .global .align 4 e, .param .u64 .ptr.const f) {
    L: ld.global.u32 %r, [%a]; cvta.const.u64 %a, %a;
       cp.async.ca.shared::cta.global [%s], [%a], 4;
    })"),
            "");
}

TEST(ModuleGlobalsTest, GivesUpOnStateThatNoNameReaches) {
  for (const char* text :
       {".entry k() { .global .u32 a; }", ".entry k() { L:.global .u32 a; }",
        ".global .u32 a<4>;", ".global .attribute(.managed) .u32 a;",
        ".tex .u32 a;", ".global .u32 a"}) {
    EXPECT_EQ(Globals(text), "unknown") << text;
  }
}

TEST(ModuleGlobalsTest, ReadsCubinsAndFatbins) {
  const std::string fatbin = Fatbin();
  EXPECT_EQ(Globals(fatbin, ImageFormat::kFatbin), "counter table zeroed");
  const FatbinEntry entry = ListFatbinEntries(fatbin).value().at(0);
  ASSERT_EQ(entry.content, FatbinEntry::Content::kCubin);
  const std::string cubin = Extract(entry).value();
  EXPECT_EQ(Globals(cubin, ImageFormat::kCubin), "counter table zeroed");
  EXPECT_EQ(Globals(cubin.substr(0, 100), ImageFormat::kCubin), "unknown");
  // Sanitizers watch this one: no damage may lead outside the file.
  for (size_t i = 0; i < cubin.size(); i += 3) {
    std::string damaged = cubin;
    damaged[i] = '\xFF';
    Globals(damaged, ImageFormat::kCubin);
  }
}

TEST(ModuleGlobalsTest, AmdCodeIsNotUnderstood) {
  const std::string_view bundle = conformance::AmdImage();
  EXPECT_EQ(Globals(bundle, ImageFormat::kOffloadBundle), "unknown");
  const std::string_view object = bundle.substr(bundle.find("\177ELF"));
  EXPECT_EQ(Globals(object, ImageFormat::kAmdCodeObject), "unknown");
}

}  // namespace
}  // namespace mgpu::driver
