#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>

#include "conformance/litmus/litmus.h"

namespace mgpu::conformance::litmus {
namespace {

// Adds random steps. Where one needs an order that the program lacks, it first
// adds a wait, by a random one of the ways that the rules offer. So a program
// has few waits beyond those that its result depends on.
class Generator {
 public:
  Generator(uint64_t seed, bool record_pending_events)
      : random_(seed), record_pending_events_(record_pending_events) {}

  Litmus Build() && {
    for (int buffer = 0; buffer < kBuffers; ++buffer) Overwrite(buffer);
    for (const size_t length = 30 + Pick(60); steps_.size() < length;) {
      AddRandomStep();
    }
    for (int buffer = kBuffers - 1; buffer >= 0; --buffer) Check(buffer);
    for (int stream = 0; stream < kStreams; ++stream) Synchronize(stream);
    return std::move(steps_);
  }

 private:
  static constexpr int kHost = kStreams;  // As an index into `past_`.

  struct Buffer {
    StepSet writer;
    StepSet readers;  // Since the last write.
  };

  // The standard's distributions differ between libraries; its engines do not.
  int Pick(int choices) { return static_cast<int>(random_() % choices); }
  uint32_t Value() { return random_() % 1000; }
  int HostBuffer() { return kDeviceBuffers + Pick(kBuffers - kDeviceBuffers); }

  void AddRandomStep() {
    const int stream = Pick(kStreams);
    const int choice = Pick(100);
    if (choice < 25) {
      const int from = Pick(kBuffers);
      Queue({.action = Action::kMix,
             .stream = stream,
             .to = Pick(kBuffers),
             .from = from,
             .value = Value()});
    } else if (choice < 37) {
      // A copy between two host buffers could wait, with a gate closed.
      int to = Pick(kDeviceBuffers);
      int from = (to + 1 + Pick(kBuffers - 1)) % kBuffers;
      if (Pick(2) == 0) std::swap(to, from);
      Queue(
          {.action = Action::kCopy, .stream = stream, .to = to, .from = from});
    } else if (choice < 43) {
      Overwrite(Pick(kBuffers));
    } else if (choice < 61) {
      Queue({Action::kStamp, stream});
    } else if (choice < 73) {
      Queue({Action::kGate, stream});
    } else if (choice < 83) {
      Record(stream);
    } else if (choice < 90) {
      const int event = Pick(kEvents);
      if (events_[event]) Await(stream, event);
    } else if (choice < 94) {
      ReplaceStream(stream);
    } else if (choice < 97) {
      ReplaceEvent(Pick(kEvents));
    } else if (choice < 98) {
      const int buffer = Pick(kDeviceBuffers);
      Queue({.action = Action::kRenew, .stream = stream, .to = buffer});
      Overwrite(buffer);
    } else {
      Check(Pick(kBuffers));
    }
  }

  void Overwrite(int buffer) {
    Step step = {.action = Action::kStore,
                 .stream = Pick(kStreams),
                 .to = buffer,
                 .value = Value()};
    if (Pick(2) == 0) {
      step.action =
          buffer < kDeviceBuffers ? Action::kFill : Action::kHostWrite;
    }
    if (step.action != Action::kHostWrite) return Queue(step);
    Order(buffers_[buffer].writer | buffers_[buffer].readers, kHost);
    steps_.push_back(step);
  }

  void Check(int buffer) {
    if (buffer < kDeviceBuffers) {
      const int stream = Pick(kStreams);
      const int from = std::exchange(buffer, HostBuffer());
      Queue({.action = Action::kCopy,
             .stream = stream,
             .to = buffer,
             .from = from});
    }
    Order(buffers_[buffer].writer, kHost);
    steps_.push_back({.action = Action::kHostCheck, .from = buffer});
  }

  void Queue(Step step) {
    const bool reads =
        step.action == Action::kMix || step.action == Action::kCopy;
    const bool writes =
        step.action != Action::kStamp && step.action != Action::kGate;
    Buffer& from = buffers_[step.from];
    Buffer& to = buffers_[step.to];
    if (reads) Order(from.writer, step.stream);
    if (writes) Order(to.writer | to.readers, step.stream);

    const size_t index = steps_.size();
    step.before = past_[step.stream] | past_[kHost];
    steps_.push_back(step);
    past_[step.stream] = step.before;
    past_[step.stream].set(index);
    if (reads) from.readers.set(index);
    if (writes) to = {StepSet().set(index), {}};
  }

  // Puts `needed` before what `waiter`, a stream or the host, does next.
  void Order(const StepSet& needed, int waiter) {
    for (int index = static_cast<int>(steps_.size()) - 1; index >= 0; --index) {
      if (!needed[index] || past_[waiter][index] || past_[kHost][index]) {
        continue;
      }
      const int agent = Pick(8) == 0 ? kHost : waiter;
      const int event = Pick(kEvents);
      if (events_[event] && (*events_[event])[index]) {
        Await(agent, event);
        continue;
      }
      // Every step is in the past of the host or of a live stream.
      int holder = Pick(kStreams);
      while (!past_[holder][index]) holder = (holder + 1) % kStreams;
      if (agent == kHost && Pick(2) == 0) {
        Synchronize(holder);
      } else {
        Await(agent, Record(holder));
      }
    }
  }

  int Record(int stream) {
    const int event = Pick(kEvents);
    if (!record_pending_events_ && events_[event] &&
        (*events_[event] & ~past_[kHost]).any()) {
      ReplaceEvent(event);
    }
    steps_.push_back({Action::kRecord, stream, event});
    // The record is itself work that a driver may not have done yet.
    past_[stream].set(steps_.size() - 1);
    events_[event] = past_[stream];
    return event;
  }

  void Await(int agent, int event) {
    steps_.push_back(agent == kHost ? Step{Action::kSynchronizeEvent, 0, event}
                                    : Step{Action::kWait, agent, event});
    past_[agent] |= *events_[event];
  }

  void Synchronize(int stream) {
    steps_.push_back({Action::kSynchronizeStream, stream});
    past_[kHost] |= past_[stream];
  }

  // Hands the stream's work on through an event, as async.execute does.
  void ReplaceStream(int stream) {
    const int event = Record(stream);
    steps_.push_back({Action::kReplaceStream, stream});
    past_[stream].reset();
    Await(Pick(kStreams), event);
  }

  void ReplaceEvent(int event) {
    steps_.push_back({Action::kReplaceEvent, 0, event});
    events_[event].reset();
  }

  std::mt19937_64 random_;
  const bool record_pending_events_;
  Litmus steps_;
  std::array<StepSet, kStreams + 1> past_;
  std::array<std::optional<StepSet>, kEvents> events_;  // Unless unrecorded.
  std::array<Buffer, kBuffers> buffers_;
};

}  // namespace

Litmus Generate(uint64_t seed, bool record_pending_events) {
  return Generator(seed, record_pending_events).Build();
}

}  // namespace mgpu::conformance::litmus
