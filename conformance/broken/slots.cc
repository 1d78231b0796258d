#include "conformance/broken/slots.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "conformance/broken/bugs.h"

namespace mgpu::conformance::broken {
namespace {

Bug ChosenBug() {
  const char* chosen = std::getenv(kBugVariable);
  if (chosen == nullptr) return Bug::kNone;
#define MGPU_MATCH(bug, test, failure) \
  if (std::string_view(chosen) == #bug) return Bug::k##bug;
  MGPU_BUGS(MGPU_MATCH)
  std::abort();
}

Position Last(Stream& stream, bool skip_waits = false) {
  size_t count = stream.slots.size();
  while (skip_waits && count > 0 && stream.slots[count - 1]->is_wait) --count;
  return count == 0 ? Position{} : Position{&stream, stream.cycle, count - 1};
}

// Null if the position is from a cycle that has ended.
std::shared_ptr<Slot> SlotAt(const Position& position) {
  const Stream* stream = position.stream;
  if (stream == nullptr || position.slot >= stream->slots.size() ||
      (position.cycle != stream->cycle && !Has(Bug::kNoCycleCheck)) ||
      (stream->destroyed && Has(Bug::kStreamDestroyCompletesEvents))) {
    return nullptr;
  }
  return stream->slots[position.slot];
}

bool IsDone(const std::shared_ptr<Slot>& slot) { return !slot || slot->done; }

}  // namespace

bool Has(Bug bug) {
  static const Bug chosen = ChosenBug();
  return bug == chosen;
}

Stream& Slots::NewStream() {
  if (Has(Bug::kAllStreamsShareOneQueue)) return NullStream(0);
  if (Has(Bug::kBusyStreamsAreReused) && !streams_.empty() &&
      std::exchange(streams_.back().destroyed, false)) {
    return streams_.back();
  }
  return streams_.emplace_back();
}

Event& Slots::NewEvent() {
  if (Has(Bug::kPendingEventsAreReused) && !events_.empty() &&
      std::exchange(events_.back().destroyed, false)) {
    return events_.back();
  }
  return events_.emplace_back();
}

void Slots::Destroy(Stream& stream) {
  if (Has(Bug::kDestroyWaits)) Synchronize(stream);
  if (Has(Bug::kDestroyCancelsWork)) {
    for (const auto& slot : stream.slots) slot->done = true;
  }
  stream.destroyed = true;
}

void Slots::Queue(Stream& stream, Slot slot) {
  stream.slots.push_back(std::make_shared<Slot>(std::move(slot)));
  if (std::ranges::find(busy_, &stream) == busy_.end())
    busy_.push_back(&stream);
  RunWhatCan();
}

void Slots::Record(Event& event, Stream& stream) {
  if (event.recorded && Has(Bug::kSecondRecordIsIgnored)) return;
  event.position = Last(stream, Has(Bug::kRecordMissesWaits));
  event.recorded = true;
  event.recorder = std::this_thread::get_id();
}

void Slots::Wait(Stream& stream, Event& event) {
  if (Has(Bug::kWaitDoesNothing) ||
      (Has(Bug::kEventsBelongToOneThread) &&
       event.recorder != std::this_thread::get_id())) {
    return;
  }
  if (Has(Bug::kWaitBlocksTheHost)) return Synchronize(event);
  Position position = event.position;
  if (Has(Bug::kRecordTakesInLaterWork) && position.stream != nullptr) {
    position = Last(*position.stream);
  }
  const auto try_run = [&event, signal = SlotAt(position)] {
    if (Has(Bug::kWaitSeesALaterRecord)) return IsDone(SlotAt(event.position));
    return IsDone(signal) ||
           (event.destroyed && Has(Bug::kEventDestroyDropsWaits));
  };
  // Whoever waits for this stream may expect the other's copies to be over.
  const auto post_action = [this, position] {
    if (IsDone(SlotAt(position))) Complete(position);
  };
  Queue(stream, {try_run, post_action, /*is_wait=*/true});
}

void Slots::Synchronize(Stream& stream) {
  if (Has(Bug::kSynchronizeDoesNothing)) return;
  Complete(Last(stream, Has(Bug::kSynchronizeSkipsWaits)));
}

void Slots::Synchronize(Event& event) {
  if (Has(Bug::kUnrecordedEventsBlock)) {
    WaitUntil([&] { return event.recorded; });
  }
  Position position = event.position;
  if (position.stream == nullptr) return;
  if (Has(Bug::kEventSynchronizeDrainsTheStream)) {
    position = Last(*position.stream);
  }
  if (Has(Bug::kCompletionIsOffByOneSlot)) --position.slot;
  Complete(position);
}

void Slots::RunWhatCan() {
  for (bool ran = true; ran;) {
    ran = false;
    for (Stream* stream : busy_) {
      for (const auto& slot : stream->slots) {
        if (slot->done) continue;
        slot->done = slot->try_run();
        if (!slot->done) break;
        ran = true;
      }
    }
  }
  std::erase_if(busy_, [](const Stream* stream) {
    return std::ranges::all_of(stream->slots, IsDone);
  });
}

void Slots::WaitUntil(const std::function<bool()>& done) {
  for (RunWhatCan(); !done(); RunWhatCan()) {
    mutex.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    mutex.lock();
  }
}

void Slots::Complete(Position position) {
  const std::shared_ptr<Slot> last = SlotAt(position);
  WaitUntil([&] { return IsDone(last); });
  // Another thread may have ended the cycle meanwhile.
  if (last == nullptr || SlotAt(position) != last) return;

  Stream& stream = *position.stream;
  std::vector completed(stream.slots.begin(),
                        stream.slots.begin() + position.slot + 1);
  if (completed.size() == stream.slots.size()) {
    stream.slots.clear();
    ++stream.cycle;
  } else if (Has(Bug::kTheLastPostActionIsLeftOut)) {
    completed.pop_back();
  }
  if (Has(Bug::kPostActionsRunBackwards)) std::ranges::reverse(completed);
  for (const auto& slot : completed) {
    const auto action = slot->post_action;
    if (!Has(Bug::kPostActionsRunTwice) || slot->is_wait) {
      slot->post_action = nullptr;
    }
    if (action) action();
  }
}

}  // namespace mgpu::conformance::broken
