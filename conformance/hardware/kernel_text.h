// Pieces of PTX from which the generated cases are put together.

#ifndef MGPU_CONFORMANCE_HARDWARE_KERNEL_TEXT_H_
#define MGPU_CONFORMANCE_HARDWARE_KERNEL_TEXT_H_

#include <optional>
#include <string>
#include <string_view>

#include "conformance/hardware/inputs.h"
#include "tools/diff/case.h"

namespace mgpu::recorded {

// A kernel "run" whose parameters are the input, the output, and the tensor map
// if there is one. Every bit of its output must agree.
struct GeneratedKernel {
  std::string name;  // "group/form", without spaces.
  std::string image;
  int blocks = 1;
  int threads = 32;
  int cluster = 0;  // Blocks in a cluster, or 0 for a plain launch.
  Words input;
  Words output;  // What the output holds before the launch.
  std::optional<tools::diff::Tensor> tensor;
  bool map_by_value = false;  // The map is the argument, not a pointer to it.
};

// Returns a module with the kernel "run" for `test`. Before `body`:
//   %tid0, %block  are the thread's and block's index
//   %first         is true in thread 0
//   %in, %out      point at the block's equal share of each buffer
//   %map           is the generic address of the tensor map, if there is one
//   %tile          is the address of `tile_bytes` of shared memory, a multiple
//                  of 1024
//   %bar           is the address of four 8-byte words of shared memory
// %r0-15, %x0-15 (64 bits) and %p0-3 are free to use.
std::string KernelText(const GeneratedKernel& test, std::string_view body,
                       int tile_bytes = 0);

// Registers that hold one thread's part of a matrix.
class Fragment {
 public:
  // `words` counts 32-bit words, also for a `type` that is 64 bits wide.
  Fragment(char name, std::string_view type, int words);

  std::string Declare() const;
  std::string List() const;  // "{%a0, %a1}"

  // These move the registers from or to `offset` bytes after `address`.
  std::string Load(std::string_view address, int offset) const;
  std::string Store(std::string_view address, int offset) const;

  int words() const { return count_ * bits_ / 32; }

 private:
  char name_;
  int bits_;
  int count_;
};

// Sets the register `to` to `base` plus `bytes` for each earlier thread.
std::string ThreadAddress(std::string_view to, std::string_view base,
                          int bytes);

// The block copies the start of %in to %tile, or %tile to the start of %out.
// Both are safe beside asynchronous operations before and after.
std::string FillTile(int bytes);
std::string DumpTile(int bytes);

// Waits for the phase of that parity of the mbarrier at `address`.
std::string AwaitPhase(std::string_view address, int parity);

// Returns a case that runs `instruction d, a, b, c` on raw registers, in one
// warp for each of several trials. A sparse one has a `selector`.
struct Product {
  std::string instruction;
  std::string_view a_type, b_type, c_type, d_type;
  int a_words = 0, b_words = 0, c_words = 0, d_words = 0;
  int selector = -1;
};
GeneratedKernel ProductCase(std::string_view group, const Product& product);

}  // namespace mgpu::recorded

#endif  // MGPU_CONFORMANCE_HARDWARE_KERNEL_TEXT_H_
