// The happens-before edges that streams and events put between operations.

#ifndef MGPU_SIM_CHECK_ORDER_STREAM_GRAPH_H_
#define MGPU_SIM_CHECK_ORDER_STREAM_GRAPH_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/check/order/stream_clock.h"
#include "sim/stream/observer.h"

namespace mgpu::sim::order {

// Edges are added at each call, but a vector clock is worked out only once the
// work before it has run: a kernel that reads a flag gains edges as it runs,
// and passes them on to work that was queued long before.
class StreamGraph {
 public:
  // An operation, or a join of other nodes.
  class Node;
  // Some work and all that happens before it. Null stands for no work.
  using Point = std::shared_ptr<Node>;

  // What an event held: the work of `stream` up to the operation `last`.
  struct Recording {
    StreamId stream = 0;
    OperationId last = 0;
  };

  struct Queued {
    Point point;
    std::optional<Recording> latest_wait;  // Of its stream.
    int device = 0;
  };

  explicit StreamGraph(Chains& chains) : chains_(chains) {}

  // As the hooks of `Observer`.
  void CreateStream(StreamId stream, int device);
  void DestroyStream(StreamId stream) { streams_.erase(stream); }
  void DestroyEvent(EventId event) { events_.erase(event); }
  void Record(EventId event, StreamId stream);
  void Wait(StreamId stream, WaitScope scope);
  Queued Queue(OperationId operation, StreamId stream);
  void BeginHostWait(uint64_t wait, WaitScope scope);
  void EndHostWait(uint64_t wait);

  // All that happens before an operation that is about to start.
  StreamClock ClockBefore(const Point& operation);
  static void Finish(const Point& operation, const StreamClock& clock);

 private:
  struct StreamState {
    Point last;
    int device = 0;
    std::optional<Recording> latest_wait;
  };

  struct EventState {
    Point point;
    Recording recording;
  };

  Point PointOf(WaitScope scope);
  Point EndOf(int device);
  Point Append(int device, std::vector<Point> before);
  void RemoveEnd(Node& node);
  const StreamClock& Resolve(Node& last);

  Chains& chains_;
  OperationId last_operation_ = 0;
  // A stream of device 0 is listed only while it may have unawaited work.
  std::unordered_map<StreamId, StreamState> streams_;
  std::unordered_map<EventId, EventState> events_;
  std::map<uint64_t, std::pair<WaitScope, Point>> host_waits_;
  // For each device, the unawaited nodes that no other of its nodes follows.
  std::vector<std::vector<Point>> ends_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_STREAM_GRAPH_H_
