// Streams with scripted work, for tests.

#ifndef MGPU_SIM_STREAM_TEST_RIG_H_
#define MGPU_SIM_STREAM_TEST_RIG_H_

#include <functional>
#include <memory>
#include <utility>

#include "runtime/options.h"
#include "runtime/testing/collecting_sink.h"
#include "sim/memory/memory.h"
#include "sim/stream/engine.h"
#include "sim/stream/plan.h"
#include "sim/stream/streams.h"
#include "sim/stream/work.h"

namespace mgpu::sim {

class ScriptedWork final : public Work {
 public:
  ScriptedWork(std::function<Progress()> quantum,
               std::function<void()> post_action)
      : quantum_(std::move(quantum)), post_action_(std::move(post_action)) {}
  ~ScriptedWork() override {
    if (post_action_) post_action_();
  }

  Progress Run() override { return quantum_(); }

 private:
  std::function<Progress()> quantum_;
  std::function<void()> post_action_;
};

struct TestRig {
  // An `idle_ms` that keeps the background thread out of a test.
  static constexpr int kNeverIdle = 3'600'000;

  explicit TestRig(Options chosen, const ObserverFactory& factory = {},
                   bool null_stream_blocks = false)
      : options(std::move(chosen)),
        engine({options, findings}, memory, *Plan::For(options), nullptr,
               factory),
        streams(engine, options.devices, null_stream_blocks) {}

  void Queue(Stream& stream, std::function<Progress()> quantum,
             std::function<void()> post_action = {}) {
    streams.Queue(stream, std::make_unique<ScriptedWork>(
                              std::move(quantum), std::move(post_action)));
  }

  const Options options;
  CollectingSink findings;
  Memory memory{options};
  Engine engine;
  Streams streams;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_TEST_RIG_H_
