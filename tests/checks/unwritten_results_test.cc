// Unwritten bytes on their way to the host, through the C ABI.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>

#include "mgpu/extensions.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace mgpu::sim::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr int kWords = 64;

// Every fourth word is unwritten, as in an array of padded structs.
Word* Padded() {
  Word* const words = Uninitialized(kWords);
  for (int i = 0; i < kWords; i += 4) Fill(nullptr, words + i, 3);
  return words;
}

Word* WrittenUpTo(size_t count) {
  Word* const words = Uninitialized(kWords);
  Fill(nullptr, words, count);
  return words;
}

Word* UnwrittenShared() {
  return static_cast<Word*>(
      mgpuMemAlloc(kWords * sizeof(Word), nullptr, /*isHostShared=*/true));
}

Word* Moved(Word* from, Word* to = Device(kWords)) {
  Launch("move", nullptr, kWords, {to, from});
  mgpuStreamSynchronize(nullptr);
  return to;
}

void Download(Word* from, size_t count = kWords) {
  Copy(nullptr, Pageable(count), from, count);
  mgpuStreamSynchronize(nullptr);
}

TEST(UnwrittenResultTest, PaddingIsQuiet) {
  ExpectFindings({}, [] {
    Download(Padded());
    Download(Padded(), 4);
    Download(Moved(Padded()));
    Moved(Padded(), Shared(kWords));
  });
}

TEST(UnwrittenResultTest, WhatAKernelMovesCountsOnceItReachesTheHost) {
  for (const int written : {0, kWords - 8, kWords - 1}) {
    ExpectFindings({}, [=] { Moved(WrittenUpTo(written)); });
    ExpectFindings({"uninitialized-read"},
                   [=] { Download(Moved(WrittenUpTo(written))); });
    ExpectFindings({"uninitialized-read"},
                   [=] { Moved(WrittenUpTo(written), Shared(kWords)); });
    ExpectFindings({"uninitialized-read"},
                   [=] { Moved(WrittenUpTo(written), Registered(kWords)); });
  }
  ExpectFindings({}, [] { Download(Moved(WrittenUpTo(40)), 40); });
}

TEST(UnwrittenResultTest, ARegisterCountsOnceItReachesTheHostAndIsNoPadding) {
  const auto stored = [] {
    Word* const words = Device(kWords);
    Launch("store_if_found", nullptr, kWords, {words});
    mgpuStreamSynchronize(nullptr);
    return words;
  };
  ExpectFindings({}, [&] { Download(stored(), 1); });
  ExpectFindings({"uninitialized-read"}, [&] { Download(stored()); });
  ExpectFindings({"uninitialized-read"}, [&] { Download(Moved(stored())); });
}

TEST(UnwrittenResultTest, NamesTheLoadTheStoreAndTheCopy) {
  EXPECT_THAT(RunProgram({}, [] { Download(Moved(WrittenUpTo(40))); }).output,
              AllOf(HasSubstr("of bytes [160, 256) of device buffer"),
                    HasSubstr("loaded from unwritten global memory by thread "
                              "(40, 0, 0)"),
                    HasSubstr("stored as part of a result"),
                    HasSubstr("read by a copy to the host")));
}

TEST(UnwrittenResultTest, OneMissingElementIsNoPadding) {
  ExpectFindings({"warning: uninitialized-read"},
                 [] { Download(WrittenUpTo(kWords - 1)); });
}

// As instrumented code does it.
void Touch(Word* words, size_t count, bool is_write = false) {
  mgpuCheckHostAccess(words, count * sizeof(Word), is_write, nullptr);
}

Word* DownloadInstrumented(Word* from) {
  Word* const host = Pageable(kWords);
  Touch(host, kWords, /*is_write=*/true);
  Copy(nullptr, host, from, kWords);
  mgpuStreamSynchronize(nullptr);
  return host;
}

TEST(UnwrittenResultTest, AnInstrumentedHostIsJudgedByWhatItReads) {
  for (const bool moved : {false, true}) {
    const auto reading = [=](size_t first, size_t count) {
      return [=] {
        Word* const words = WrittenUpTo(40);
        Touch(DownloadInstrumented(moved ? Moved(words) : words) + first,
              count);
      };
    };
    const char* by_shape =
        moved ? "uninitialized-read" : "warning: uninitialized-read";
    ExpectFindings({}, reading(39, 1));
    ExpectFindings({}, reading(0, 40));
    ExpectFindings({"uninitialized-read"}, reading(40, 1));
    ExpectFindings({by_shape}, reading(0, kWords));
    // It may have read them in code that is not instrumented.
    ExpectFindings({by_shape}, reading(0, 0));
  }
}

TEST(UnwrittenResultTest, WhatLooksLikePaddingCountsIfTheHostReadsItAlone) {
  ExpectFindings({}, [] {
    Word* const host = DownloadInstrumented(Padded());
    Touch(host, kWords);
    Touch(host + 2, 2);
    host[3] = 0;
    Touch(host + 3, 1);
  });
  ExpectFindings({"uninitialized-read"},
                 [] { Touch(DownloadInstrumented(Padded()) + 3, 1); });
}

TEST(UnwrittenResultTest, HostSharedMemoryIsUnwrittenUntilTheHostWritesIt) {
  for (const int written : {kWords - 1, kWords}) {
    const Findings expected =
        written == kWords ? Findings{} : Findings{"uninitialized-read"};
    for (const bool uploads : {false, true}) {
      ExpectFindings(expected, [=] {
        Word* words = UnwrittenShared();
        std::fill_n(words, written, 0);
        if (uploads) {
          Word* const uploaded = Device(kWords);
          Copy(nullptr, uploaded, words, kWords);
          words = uploaded;
        }
        Step(nullptr, Device(kWords), words, kWords);
        mgpuStreamSynchronize(nullptr);
      });
    }
  }
}

TEST(UnwrittenResultTest, AHugeHostSharedBufferIsSaidToGoUnchecked) {
  EXPECT_THAT(RunProgram({},
                         [] {
                           mgpuMemFree(
                               mgpuMemAlloc(size_t{1} << 30, nullptr, true),
                               nullptr);
                         })
                  .output,
              HasSubstr("not checked: unwritten bytes of host-shared buffers"));
}

}  // namespace
}  // namespace mgpu::sim::test
