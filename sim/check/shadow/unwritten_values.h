// What a launch did with the bytes of buffers that nothing had written.

#ifndef MGPU_SIM_CHECK_SHADOW_UNWRITTEN_VALUES_H_
#define MGPU_SIM_CHECK_SHADOW_UNWRITTEN_VALUES_H_

#include <memory>
#include <vector>

#include "runtime/finding.h"
#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/line.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim {

// Each list has one entry for a buffer, with the notes of one example.
struct UnwrittenValues {
  // It loaded `bytes`, and used what it got.
  struct Used {
    std::shared_ptr<const Buffer> buffer;
    ByteSet bytes;
    std::vector<Note> notes;
  };
  // It stored undefined values as they were, in the buffer's `CopiedBytes`.
  struct Copied {
    std::shared_ptr<const Buffer> buffer;
    std::shared_ptr<const Buffer> from;  // Null unless they came from a buffer.
    ByteRange hull;
    std::vector<Note> notes;
    bool uneven = false;      // As in `UndefinedCopy`.
    bool has_member = false;  // Likewise.
    bool raced = false;       // The launch had a race where they came from.
  };

  std::vector<Used> used;
  std::vector<Copied> copied;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_UNWRITTEN_VALUES_H_
