#include "sim/stream/stream.h"

#include <gtest/gtest.h>

#include <memory>

namespace mgpu::sim {
namespace {

TEST(StreamTest, AMarkerIsCompleteFromItsOwnSlotOn) {
  const auto stream = std::make_shared<Stream>(1, 0);
  EXPECT_EQ(stream->Mark().Pending(), nullptr);
  stream->Append();
  const Slot* second = &stream->Append();
  const Marker marker = stream->Mark();
  stream->Append();
  stream->CompleteFront();
  EXPECT_EQ(marker.Pending(), second);
  stream->CompleteFront();
  EXPECT_EQ(marker.Pending(), nullptr);
  EXPECT_FALSE(stream->idle());
}

TEST(StreamTest, AMarkerOfAnOlderCycleIsCompleteThoughItsIndexIsInUse) {
  const auto stream = std::make_shared<Stream>(1, 0);
  stream->Append();
  const Marker old = stream->Mark();
  stream->EndCycleIfIdle();
  EXPECT_EQ(stream->cycle(), 0);
  stream->CompleteFront();
  stream->EndCycleIfIdle();
  EXPECT_EQ(stream->cycle(), 1);
  EXPECT_EQ(stream->Append().index, old.index);
  EXPECT_EQ(old.Pending(), nullptr);
  EXPECT_NE(stream->Mark().Pending(), nullptr);
}

TEST(StreamTest, AMarkerOutlivesTheStreamsOwner) {
  auto stream = std::make_shared<Stream>(1, 0);
  const Slot* slot = &stream->Append();
  const Marker marker = stream->Mark();
  stream.reset();
  EXPECT_EQ(marker.Pending(), slot);
}

}  // namespace
}  // namespace mgpu::sim
