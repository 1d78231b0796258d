// Random programs get the verdict of a model that keeps, for each operation,
// the plain set of those before it and of the words that it touches.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "mgpu/extensions.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace mgpu::sim::test {
namespace {

constexpr int kStreams = 5;  // The first is the null stream.
constexpr int kEvents = 3;
constexpr int kWords = 48;
// Two on the device, then a host-shared and a registered one.
constexpr int kBuffers = 4;
constexpr int kShared = 2;
constexpr int kRegistered = 3;
constexpr int kCalls = 60;

using Operations = std::bitset<kCalls>;
using Words = std::bitset<kBuffers * kWords>;

// The handles of a running program.
struct State {
  State() {
    buffers = {Device(kWords), Device(kWords), Shared(kWords),
               Registered(kWords)};
    for (int i = 1; i < kStreams; ++i) streams[i] = mgpuStreamCreate();
    for (MgpuEvent& event : events) {
      event = mgpuEventCreate();
      mgpuEventRecord(event, nullptr);
    }
  }

  Word* At(int word) const { return buffers[word / kWords] + word % kWords; }

  std::array<Word*, kBuffers> buffers;
  std::array<MgpuStream, kStreams> streams = {};
  std::array<MgpuEvent, kEvents> events;
};

// A program that leaves out at most one of the waits that it needs.
class Program {
 public:
  Program(int seed, std::string profile, bool may_race)
      : random_(seed), profile_(std::move(profile)), may_race_(may_race) {
    for (int i = 0; i < kCalls; ++i) {
      const int choice = Below(8);
      if (choice < 4) {
        AddOperation();
      } else if (choice < 5) {
        AddHostAccess();
      } else {
        AddNoise();
      }
    }
  }

  void Run() const {
    State state;
    for (const auto& call : calls_) call(state);
    for (const MgpuStream stream : state.streams) mgpuStreamSynchronize(stream);
  }

  // The words on which it races.
  const Words& racy() const { return racy_; }

 private:
  struct Operation {
    int stream;
    Words read;
    Words written;
  };

  int Below(int limit) { return random_() % limit; }

  static Words Span(int first, int count, int stride) {
    Words words;
    for (int i = 0; i < count; ++i) words.set(first + i * stride);
    return words;
  }

  void Synchronize(int stream) {
    host_ |= streams_[stream];
    calls_.emplace_back(
        [=](State& state) { mgpuStreamSynchronize(state.streams[stream]); });
  }

  void Record(int event, int stream) {
    events_[event] = streams_[stream];
    calls_.emplace_back([=](State& state) {
      mgpuEventRecord(state.events[event], state.streams[stream]);
    });
  }

  void WaitFor(int event, int stream) {
    streams_[stream] |= events_[event];
    calls_.emplace_back([=](State& state) {
      mgpuStreamWaitEvent(state.streams[stream], state.events[event]);
    });
  }

  void AwaitEvent(int event) {
    host_ |= events_[event];
    calls_.emplace_back(
        [=](State& state) { mgpuEventSynchronize(state.events[event]); });
  }

  // Under hip the null stream orders everything, which leaves little to find.
  int AnyStream() {
    return profile_ == "hip" ? 1 + Below(kStreams - 1) : Below(kStreams);
  }

  void AddNoise() {
    const int stream = AnyStream();
    const int event = Below(kEvents);
    const int choice = Below(12);
    if (choice < 4) {
      Record(event, stream);
    } else if (choice < 8) {
      WaitFor(event, stream);
    } else if (choice == 8) {
      AwaitEvent(event);
    } else if (choice == 9) {
      Synchronize(stream);
    } else if (choice == 10 && stream != 0) {
      // The stream moves to a new handle, as MLIR does for each token.
      calls_.emplace_back([=](State& state) {
        const MgpuStream next = mgpuStreamCreate();
        Wait(next, state.streams[stream]);
        mgpuStreamDestroy(std::exchange(state.streams[stream], next));
      });
    } else if (choice == 11 && Below(3) == 0) {
      if (profile_ != "strict") {
        for (const Operations& work : streams_) host_ |= work;
      }
      calls_.emplace_back([=](State& state) {
        mgpuMemFree(Uninitialized(1), state.streams[stream]);
      });
    }
  }

  // Puts all that conflicts with an access before it, or lets it race. Without
  // a stream it is the host's.
  void Order(std::optional<int> stream, const Words& read,
             const Words& written) {
    const bool skips = may_race_ && racy_.none() && Below(4) == 0;
    for (int i = std::ssize(operations_) - 1; i >= 0; --i) {
      const Operation& other = operations_[i];
      const Words common =
          (other.written & (read | written)) | (other.read & written);
      if (common.none() || host_[i] || (stream && streams_[*stream][i])) {
        continue;
      }
      if (skips) {
        racy_ |= common;
        continue;
      }
      const int event = Below(kEvents);
      Record(event, other.stream);
      if (stream && Below(4) != 0) {
        WaitFor(event, *stream);
      } else {
        AwaitEvent(event);
      }
    }
  }

  void AddOperation() {
    enum { kFill, kCopy, kUpload, kDownload, kStep };
    const int kind = std::min<int>(Below(7), kStep);
    const int stream = AnyStream();
    const int count = 1 + Below(10);
    const int stride = kind == kStep ? 1 << Below(3) : 1;
    // A copy between two host buffers would make the host wait.
    const int near = Below(2);
    const int far = kind == kUpload || kind == kDownload
                        ? near
                        : (near + 1 + Below(kBuffers - 1)) % kBuffers;
    int to = near * kWords + Below(kWords - count * stride);
    int from = far * kWords + Below(kWords - count * stride);
    if (Below(2) == 0) std::swap(to, from);

    const bool reads = kind != kFill && kind != kUpload;
    const Operation operation{
        stream, reads ? Span(from, count, stride) : Words(),
        kind != kDownload ? Span(to, count, stride) : Words()};
    Order(stream, operation.read, operation.written);
    streams_[stream] |= host_;
    streams_[stream].set(operations_.size());
    operations_.push_back(operation);
    if (kind == kDownload && profile_ != "strict") {
      host_ |= streams_[stream];
    }
    calls_.emplace_back([=](State& state) {
      const MgpuStream handle = state.streams[stream];
      if (kind == kFill) {
        Fill(handle, state.At(to), count);
      } else if (kind == kStep) {
        Step(handle, state.At(to), state.At(from), count, stride);
      } else {
        Copy(handle, kind == kDownload ? Pageable(count) : state.At(to),
             kind == kUpload ? Pageable(count) : state.At(from), count);
      }
    });
  }

  // As instrumented code would make it.
  void AddHostAccess() {
    const int buffer = Below(2) == 0 ? kShared : kRegistered;
    const int word = buffer * kWords + Below(kWords);
    const bool is_write = Below(2) == 0;
    const Words words = Span(word, 1, 1);
    Order(std::nullopt, words, is_write ? words : Words());
    calls_.emplace_back([=](State& state) {
      volatile Word* const at = state.At(word);
      mgpuCheckHostAccess(state.At(word), sizeof(Word), is_write, nullptr);
      const Word value = *at;
      if (is_write) *at = value + 1;
    });
  }

  std::mt19937 random_;
  const std::string profile_;
  const bool may_race_;
  std::vector<std::function<void(State&)>> calls_;
  std::vector<Operation> operations_;
  std::array<Operations, kStreams> streams_;
  std::array<Operations, kEvents> events_;
  Operations host_;
  Words racy_;
};

// The word at which the first race in `output` starts.
int ReportedWord(const std::string& output) {
  const std::string race = output.substr(output.find("race on bytes [") + 15);
  const int buffer = std::stoi(race.substr(race.find('#') + 1)) - 1;
  return buffer * kWords + std::stoi(race) / sizeof(Word);
}

TEST(RandomProgramsTest, GetTheVerdictOfTheModel) {
  constexpr std::array kProfiles = {"cuda", "hip", "strict"};
  constexpr int kPrograms = 90;
  int racy_programs = 0;
  for (int seed = 0; seed < kPrograms; ++seed) {
    const char* const profile = kProfiles[seed % 3];
    const Program program(seed, profile, /*may_race=*/seed % 2 == 1);
    const bool races = program.racy().any();
    racy_programs += races;
    for (const char* schedule : kSchedules) {
      const Outcome outcome = RunProgram({schedule, profile, "error", seed},
                                         [&] { program.Run(); });
      SCOPED_TRACE(testing::Message()
                   << "seed " << seed << ", " << schedule << ", " << outcome);
      ASSERT_EQ(outcome.findings, races ? Findings{"race"} : Findings{});
      ASSERT_EQ(outcome.exit_code, races ? 66 : 0);
      ASSERT_TRUE(!races || program.racy()[ReportedWord(outcome.output)]);
    }
  }
  EXPECT_GT(racy_programs, kPrograms / 4);
}

}  // namespace
}  // namespace mgpu::sim::test
