// Random programs against a naive model, which keeps order as plain sets.

#include "sim/stream/streams.h"

#include <gtest/gtest.h>

#include <bitset>
#include <map>
#include <mutex>
#include <random>
#include <vector>

#include "sim/stream/test_rig.h"

namespace mgpu::sim {
namespace {

constexpr size_t kCalls = 120;
using Operations = std::bitset<kCalls + 1>;  // By id.

// Works the order out from what an observer hears, as a checker would.
struct HeardOrder final : Observer {
  Operations Of(WaitScope scope) {
    if (scope.of == WaitScope::Of::kStream) return streams[scope.id];
    if (scope.of == WaitScope::Of::kEvent) return events[scope.id];
    Operations all;
    for (const auto& [id, device] : devices) {
      if (scope.of == WaitScope::Of::kAllDevices || device == scope.id) {
        all |= streams[id];
      }
    }
    return all;
  }
  void OnStreamCreated(StreamId id, int device) override {
    devices[id] = device;
  }
  void OnQueued(const Operation& operation) override {
    before[operation.id] = streams[operation.stream] |= host;
    streams[operation.stream].set(operation.id);
  }
  void OnRecord(EventId event, StreamId id) override {
    events[event] = streams[id];
  }
  void OnStreamWait(StreamId id, WaitScope scope) override {
    streams[id] |= Of(scope);
  }
  void OnHostWaitBegin(uint64_t /*wait*/, WaitScope scope) override {
    host |= Of(scope);
  }

  std::map<int64_t, int> devices;
  std::map<int64_t, Operations> streams, events, before;
  Operations host;
};

class RandomProgram {
 public:
  RandomProgram(bool null_stream_blocks, Schedule schedule, uint64_t seed)
      : null_stream_blocks_(null_stream_blocks),
        random_(seed),
        rig_(
            {.schedule = schedule,
             .seed = seed,
             .idle_ms = TestRig::kNeverIdle},
            [this](const BackendContext&, Simulation&) {
              auto heard = std::make_unique<HeardOrder>();
              heard_ = heard.get();
              return heard;
            },
            null_stream_blocks) {}

  // Returns the operations in the order in which they ran.
  std::vector<size_t> Run() {
    const std::lock_guard lock(rig_.engine);
    for (const int device : {0, 1}) {
      streams_.push_back({rig_.streams.NullStream(device).shared_from_this()});
    }
    for (size_t i = 0; i < kCalls; ++i) MakeCall();
    rig_.streams.SynchronizeDevice(std::nullopt);
    HostHasWaitedFor(queued_);
    return order_;
  }

 private:
  struct ModelStream {
    std::shared_ptr<Stream> real;
    Operations work;  // With all that it waits for.
    Operations own;
  };
  struct ModelEvent {
    Event real;
    Operations work;
  };

  template <typename T>
  T& Pick(std::vector<T>& items) {
    return items[random_() % items.size()];
  }

  void MakeCall() {
    if (events_.empty()) events_.push_back({rig_.streams.CreateEvent()});
    ModelStream& stream = Pick(streams_);
    ModelEvent& event = Pick(events_);
    const int choice = random_() % 32;
    if (choice < 12) {
      Queue(stream);
    } else if (choice < 17) {
      Use(stream);
      event.work = stream.work;
      rig_.streams.Record(event.real, *stream.real);
    } else if (choice < 22) {
      Use(stream, event.work);
      rig_.streams.Wait(*stream.real, event.real);
    } else if (choice < 24) {
      streams_.push_back({rig_.streams.CreateStream(random_() % 4 / 3)});
    } else if (choice < 26) {
      events_.push_back({rig_.streams.CreateEvent()});
    } else if (choice == 26 && stream.real->id() > 0) {
      rig_.streams.Destroy(*stream.real);
      streams_.erase(streams_.begin() + (&stream - streams_.data()));
    } else if (choice == 27) {
      rig_.streams.Destroy(event.real);
      events_.erase(events_.begin() + (&event - events_.data()));
    } else if (choice == 28) {
      if (stream.real->id() <= 0) Use(stream);
      rig_.streams.Synchronize(*stream.real);
      HostHasWaitedFor(stream.work);
    } else if (choice < 31) {
      rig_.streams.Synchronize(event.real);
      HostHasWaitedFor(event.work);
    } else if (random_() % 2 == 0) {
      rig_.streams.SynchronizeDevice(stream.real->device());
      HostHasWaitedFor(devices_[stream.real->device()]);
    }
    if (rig_.options.schedule == Schedule::kEager) {
      EXPECT_EQ(ran_, queued_);
    } else if (rig_.options.schedule == Schedule::kLazy) {
      EXPECT_EQ(ran_, host_);
    }
  }

  // Applies rule V4, and adds `more` to the stream's work.
  void Use(ModelStream& stream, const Operations& more = {}) {
    const int device = stream.real->device();
    if (null_stream_blocks_) {
      stream.work |=
          stream.real->id() <= 0 ? devices_[device] : streams_[device].work;
    }
    devices_[device] |= stream.work |= more;
  }

  void Queue(ModelStream& stream) {
    const size_t id = queued_.count() + 1;
    Use(stream, host_);
    const Operations before = stream.work;
    const Operations earlier_here = stream.own;
    Use(stream, Operations().set(id));
    stream.own.set(id);
    queued_.set(id);
    rig_.Queue(
        *stream.real,
        [this, id, before, quanta = random_() % 3]() mutable {
          EXPECT_EQ(before & ~ran_, Operations()) << "operation " << id;
          if (quanta-- > 0) return Progress::kBusy;
          EXPECT_FALSE(ran_[id]);
          ran_.set(id);
          order_.push_back(id);
          return Progress::kFinished;
        },
        [this, id, earlier_here] {
          EXPECT_TRUE(ran_[id] && !released_[id]);
          EXPECT_EQ(earlier_here & ~released_, Operations());
          released_.set(id);
        });
    EXPECT_EQ(heard_->before[id], before) << "operation " << id;
  }

  void HostHasWaitedFor(const Operations& work) {
    host_ |= work;
    EXPECT_EQ(host_ & ~released_, Operations());
    EXPECT_EQ(heard_->host, host_);
  }

  const bool null_stream_blocks_;
  std::mt19937_64 random_;
  Operations queued_, ran_, released_, host_;
  std::map<int, Operations> devices_;
  std::vector<size_t> order_;
  HeardOrder* heard_ = nullptr;
  TestRig rig_;
  std::vector<ModelStream> streams_;  // The null streams first.
  std::vector<ModelEvent> events_;
};

TEST(StreamsTest, RandomProgramsFollowTheModel) {
  for (const bool null_stream_blocks : {false, true}) {
    for (const Schedule schedule :
         {Schedule::kEager, Schedule::kLazy, Schedule::kRandom}) {
      for (uint64_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
        SCOPED_TRACE(::testing::Message()
                     << "null_stream_blocks " << null_stream_blocks
                     << ", schedule " << static_cast<int>(schedule) << ", seed "
                     << seed);
        RandomProgram(null_stream_blocks, schedule, seed).Run();
      }
    }
  }
}

TEST(StreamsTest, OneSeedGivesOneOrder) {
  const auto order = [](Schedule schedule) {
    return RandomProgram(false, schedule, 3).Run();
  };
  EXPECT_EQ(order(Schedule::kRandom), order(Schedule::kRandom));
  EXPECT_NE(order(Schedule::kRandom), order(Schedule::kEager));
  EXPECT_NE(order(Schedule::kRandom), order(Schedule::kLazy));
}

}  // namespace
}  // namespace mgpu::sim
