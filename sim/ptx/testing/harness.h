// Runs PTX text on buffers, for tests.
//
//   Harness harness;
//   const uint64_t out = harness.Upload(std::vector<uint32_t>(32));
//   ASSERT_EQ(harness.Run(ptx, {.block = {32}}, {out}), "");
//   EXPECT_THAT(harness.Download<uint32_t>(out), ...);

#ifndef MGPU_SIM_PTX_TESTING_HARNESS_H_
#define MGPU_SIM_PTX_TESTING_HARNESS_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/backend.h"
#include "runtime/finding.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/kernel/launch.h"
#include "sim/kernel/observer.h"
#include "sim/machine/machine.h"
#include "sim/memory/buffer.h"
#include "sim/memory/memory.h"

namespace mgpu::sim::ptx {

// The bytes of a kernel's argument. It is padded with zeros to the parameter's
// size, so a number's own type does not matter.
struct Argument {
  template <typename T>
  Argument(const T& value) : bytes(sizeof(T)) {
    std::memcpy(bytes.data(), &value, sizeof(T));
  }
  std::vector<std::byte> bytes;
};

class Harness {
 public:
  explicit Harness(Simd simd = Simd::kAuto, int threads = 1);
  ~Harness();

  // Returns the address of a new buffer.
  uint64_t Allocate(uint64_t bytes, BufferKind kind = BufferKind::kDevice);
  template <typename T>
  uint64_t Upload(const std::vector<T>& values) {
    const uint64_t address = Allocate(values.size() * sizeof(T));
    std::memcpy(buffer(address).bytes(), values.data(),
                values.size() * sizeof(T));
    return address;
  }
  template <typename T>
  std::vector<T> Download(uint64_t address) {
    std::vector<T> values(buffer(address).size() / sizeof(T));
    std::memcpy(values.data(), buffer(address).bytes(),
                values.size() * sizeof(T));
    return values;
  }
  Buffer& buffer(uint64_t address);
  Memory& memory() { return memory_; }

  // Loads `ptx` and runs a kernel to its end. Text without a `.version` gets a
  // header for sm_90a. Returns "" if all went well, and else "KIND: MESSAGE".
  // A kernel that parks gives a deadlock.
  std::string Run(std::string_view ptx, LaunchConfig config,
                  const std::vector<Argument>& arguments);
  // The same, but leaves running the launch to the caller. It must be gone
  // before the next call.
  Result<std::unique_ptr<Launch>> Start(std::string_view ptx,
                                        LaunchConfig config,
                                        const std::vector<Argument>& arguments);

  // The finding of the last `Run` that faulted.
  const Finding& finding() const { return finding_; }
  // All that kernels have printed.
  std::string Output();

  // These hold for the launches that follow.
  std::string kernel;  // Its name; by default, the module's last kernel.
  LaunchObserver* observer = nullptr;
  FindingSink* sink = nullptr;  // For findings that do not end the launch.
  std::optional<uint64_t> seed;
  const VectorOps* vectors = nullptr;  // In place of the machine's.

 private:
  const Options options_;
  std::FILE* const output_;
  Memory memory_;
  Machine machine_;
  std::optional<MemoryView> view_;
  Finding finding_;
};

// Those that this processor has, the widest first. Never kAuto.
std::vector<Simd> AvailableSimd();

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_TESTING_HARNESS_H_
