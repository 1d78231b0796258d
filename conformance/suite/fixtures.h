// The first steps that many tests share.

#ifndef MGPU_CONFORMANCE_SUITE_FIXTURES_H_
#define MGPU_CONFORMANCE_SUITE_FIXTURES_H_

#include <cstdint>

#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {

// A new stream on which a store of 1 to `word` waits behind a closed gate.
struct HeldStore {
  HeldStore(Program& p, uint32_t* word)
      : stream(p.NewStream()), gate(p.Close(stream)) {
    p.Store(word, 1, stream);
  }

  MgpuStream stream;
  Gate gate;
};

// A new stream on which `event` follows a store of 1 to `word`.
struct RecordedStore {
  RecordedStore(Program& p, uint32_t* word) : stream(p.NewStream()) {
    p.Store(word, 1, stream);
    event = p.Record(stream);
  }

  MgpuStream stream;
  MgpuEvent event;
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_SUITE_FIXTURES_H_
