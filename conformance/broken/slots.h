// The streams and events of a small runtime that follows the slot model, but
// for one chosen bug. It shares no code with the simulator.

#ifndef MGPU_CONFORMANCE_BROKEN_SLOTS_H_
#define MGPU_CONFORMANCE_BROKEN_SLOTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "conformance/broken/bugs.h"

namespace mgpu::conformance::broken {

bool Has(Bug bug);

struct Slot {
  std::function<bool()> try_run;  // False if it cannot run yet.
  std::function<void()> post_action;
  bool is_wait = false;
  bool done = false;
};

struct Stream {
  std::vector<std::shared_ptr<Slot>> slots;
  uint64_t cycle = 0;
  bool destroyed = false;
};

// A slot of one cycle of a stream. Without a stream, it is complete.
struct Position {
  Stream* stream = nullptr;
  uint64_t cycle = 0;
  size_t slot = 0;
};

struct Event {
  Position position;
  bool recorded = false;
  bool destroyed = false;
  std::thread::id recorder;
};

// Work runs inside the calls, as early as it can, so a bug shows in the same
// way on every run. Callers hold `mutex`, which a waiting call lets go of.
class Slots {
 public:
  std::mutex mutex;

  Stream& NewStream();
  Stream& NullStream(int device) { return null_streams_.at(device); }
  Event& NewEvent();
  void Destroy(Stream& stream);

  void Queue(Stream& stream, Slot slot);
  void Record(Event& event, Stream& stream);
  void Wait(Stream& stream, Event& event);
  void Synchronize(Stream& stream);
  void Synchronize(Event& event);

 private:
  void RunWhatCan();
  void WaitUntil(const std::function<bool()>& done);
  // Waits for the slot and runs the post actions up to it.
  void Complete(Position position);

  std::array<Stream, 2> null_streams_;
  std::deque<Stream> streams_;
  std::deque<Event> events_;
  std::vector<Stream*> busy_;
};

}  // namespace mgpu::conformance::broken

#endif  // MGPU_CONFORMANCE_BROKEN_SLOTS_H_
