// A whole vector clock for each thread, and every access kept for each byte. It
// tests the checker's compact histories on wide accesses; ptx_model.h has
// scopes.

#ifndef MGPU_SIM_CHECK_KERNEL_TESTING_NAIVE_MODEL_H_
#define MGPU_SIM_CHECK_KERNEL_TESTING_NAIVE_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"

namespace mgpu::sim::kernel {

// Threads are numbered through the whole grid, and all memories share one range
// of addresses.
class NaiveModel {
 public:
  using Threads = std::span<const uint32_t>;

  enum class Verdict : uint8_t {
    kClean,
    // The checker may say either: it need not have kept the other access, among
    // so many to the byte, or the value that the other stored is gone.
    kOpen,
    kRace,
  };

  NaiveModel(uint32_t blocks, uint32_t block_threads);

  // One thread's access to one byte.
  struct Access {
    uint32_t thread = 0;
    Mode mode = Mode::kRead;
    uint32_t instruction = 0;  // Counts those that have run.
    std::byte value{};         // Of a store.
    uint64_t step = 0;         // Set by `Record`.
  };

  // What recording the access would give. The byte held `before` when the
  // instruction began.
  Verdict Judge(uint64_t byte, const Access& access, std::byte before) const;
  void Record(uint64_t byte, Access access, bool observes);

  void Meet(Threads threads);
  void Arrive(uint32_t barrier, Threads threads);
  void Complete(uint32_t barrier);
  void Wait(uint32_t barrier, Threads threads);
  void Fence(Threads threads);

  // For the word at `address`. `replace` is for a store, and `release` for an
  // access that is its own fence.
  void Publish(uint64_t address, Threads threads, bool replace, bool release);
  void Acquire(uint64_t address, uint32_t thread);

 private:
  struct Knowledge {
    void Join(const Knowledge& other);

    std::vector<uint64_t> clock;   // The latest step known of each thread.
    std::vector<uint64_t> fenced;  // `clock`, at the latest fence.
  };

  Knowledge Pool(Threads threads) const;

  uint64_t step_ = 0;
  std::vector<Knowledge> threads_;
  std::map<uint32_t, Knowledge> arrived_;
  std::map<uint32_t, Knowledge> completed_;
  std::map<uint64_t, Knowledge> words_;
  std::map<uint64_t, std::vector<Access>> bytes_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_TESTING_NAIVE_MODEL_H_
