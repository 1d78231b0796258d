#include "sim/check/order/stream_graph.h"

#include <algorithm>
#include <utility>

namespace mgpu::sim::order {

class StreamGraph::Node {
 public:
  static constexpr uint32_t kNoEnd = UINT32_MAX;

  Node(int device, std::vector<Point> before)
      : before(std::move(before)), device(device) {}

  // A line of a million nodes would overflow the stack if each freed the next.
  ~Node() {
    while (!before.empty()) {
      const Point node = std::move(before.back());
      before.pop_back();
      if (node.use_count() > 1) continue;
      before.insert(before.end(), node->before.begin(), node->before.end());
      node->before.clear();
    }
  }

  std::vector<Point> before;  // Those that `clock` does not cover yet.
  StreamClock clock;
  int device;
  uint32_t end_index = kNoEnd;
};

void StreamGraph::CreateStream(StreamId stream, int device) {
  if (device != 0) streams_[stream].device = device;
}

void StreamGraph::Record(EventId event, StreamId stream) {
  events_[event] = {PointOf({WaitScope::Of::kStream, stream}),
                    {stream, last_operation_}};
}

void StreamGraph::Wait(StreamId stream, WaitScope scope) {
  StreamState& waiter = streams_[stream];
  if (scope.of == WaitScope::Of::kEvent) {
    if (const auto event = events_.find(scope.id); event != events_.end()) {
      waiter.latest_wait = event->second.recording;
    }
  }
  Point awaited = PointOf(scope);
  if (!awaited || awaited == waiter.last) return;
  if (!waiter.last && awaited->device == waiter.device) {
    waiter.last = std::move(awaited);
  } else {
    waiter.last = Append(waiter.device, {waiter.last, std::move(awaited)});
  }
}

StreamGraph::Queued StreamGraph::Queue(OperationId operation, StreamId stream) {
  last_operation_ = operation;
  StreamState& queue = streams_[stream];
  std::vector<Point> before;
  if (queue.last) before.push_back(std::move(queue.last));
  queue.last = Append(queue.device, std::move(before));
  return {queue.last, queue.latest_wait, queue.device};
}

void StreamGraph::BeginHostWait(uint64_t wait, WaitScope scope) {
  if (Point point = PointOf(scope)) {
    host_waits_[wait] = {scope, std::move(point)};
  }
}

void StreamGraph::EndHostWait(uint64_t wait) {
  const auto entry = host_waits_.extract(wait);
  if (entry.empty()) return;
  const auto& [scope, point] = entry.mapped();
  chains_.Await(Resolve(*point));
  RemoveEnd(*point);
  // MLIR leaks streams, which should then cost nothing here.
  if (scope.of == WaitScope::Of::kStream && point->device == 0 &&
      point == PointOf(scope)) {
    streams_.erase(scope.id);
  }
}

StreamClock StreamGraph::ClockBefore(const Point& operation) {
  const std::vector<Point> before = std::move(operation->before);
  return before.empty() ? StreamClock() : Resolve(*before.front());
}

void StreamGraph::Finish(const Point& operation, const StreamClock& clock) {
  operation->clock = clock;
}

StreamGraph::Point StreamGraph::PointOf(WaitScope scope) {
  switch (scope.of) {
    case WaitScope::Of::kStream: {
      const auto stream = streams_.find(scope.id);
      return stream == streams_.end() ? nullptr : stream->second.last;
    }
    case WaitScope::Of::kEvent: {
      const auto event = events_.find(scope.id);
      return event == events_.end() ? nullptr : event->second.point;
    }
    case WaitScope::Of::kDevice:
      return EndOf(scope.id);
    case WaitScope::Of::kAllDevices:
      break;
  }
  std::vector<Point> ends;
  for (size_t device = 0; device < ends_.size(); ++device) {
    if (Point end = EndOf(device)) ends.push_back(std::move(end));
  }
  if (ends.size() <= 1) return ends.empty() ? nullptr : ends.front();
  return std::make_shared<Node>(-1, std::move(ends));
}

StreamGraph::Point StreamGraph::EndOf(int device) {
  if (std::cmp_greater_equal(device, ends_.size())) return nullptr;
  const std::vector<Point>& ends = ends_[device];
  if (ends.size() <= 1) return ends.empty() ? nullptr : ends.front();
  return Append(device, ends);
}

StreamGraph::Point StreamGraph::Append(int device, std::vector<Point> before) {
  std::erase(before, nullptr);
  for (const Point& node : before) {
    if (node->device == device) RemoveEnd(*node);
  }
  ends_.resize(std::max<size_t>(ends_.size(), device + 1));
  Point node = std::make_shared<Node>(device, std::move(before));
  node->end_index = ends_[device].size();
  ends_[device].push_back(node);
  return node;
}

void StreamGraph::RemoveEnd(Node& node) {
  if (node.end_index == Node::kNoEnd) return;
  std::vector<Point>& ends = ends_[node.device];
  ends.back()->end_index = node.end_index;
  std::swap(ends[node.end_index], ends.back());
  node.end_index = Node::kNoEnd;
  ends.pop_back();
}

// Every operation before `last` has finished, so only joins lack a clock.
const StreamClock& StreamGraph::Resolve(Node& last) {
  if (last.before.empty()) return last.clock;
  for (std::vector<Node*> path = {&last}; !path.empty();) {
    Node& node = *path.back();
    if (node.before.empty()) {
      path.pop_back();
    } else if (Node& earlier = *node.before.back(); earlier.before.empty()) {
      chains_.Join(node.clock, earlier.clock);
      node.before.pop_back();
    } else {
      path.push_back(&earlier);
    }
  }
  return last.clock;
}

}  // namespace mgpu::sim::order
