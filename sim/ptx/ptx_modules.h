// Loads modules of PTX, and remembers their code.

#ifndef MGPU_SIM_PTX_PTX_MODULES_H_
#define MGPU_SIM_PTX_PTX_MODULES_H_

#include <cstddef>
#include <cstdio>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "runtime/backend.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/kernel/module.h"
#include "sim/memory/memory.h"
#include "sim/ptx/interpreter.h"
#include "sim/ptx/program.h"

namespace mgpu::sim {

// Up to LLVM 20, each launch loads and unloads its module. So the code of the
// latest images is kept, by their contents; every load has variables of its
// own. Thread-safe. It outlives its modules.
class PtxModules {
 public:
  // Kernels print to `output`.
  PtxModules(const Options& options, Memory& memory, std::FILE* output)
      : memory_(memory), interpreter_(options, output) {}

  Result<std::unique_ptr<Module>> Load(const ModuleImage& image, int device);

 private:
  struct Entry {
    std::string image;
    std::shared_ptr<const exec::Program> program;
  };

  Result<std::shared_ptr<const exec::Program>> Compile(
      const ModuleImage& image);
  std::shared_ptr<const exec::Program> Recall(std::string_view image);
  void Remember(std::string_view image,
                std::shared_ptr<const exec::Program> program);

  Memory& memory_;
  exec::Interpreter interpreter_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_image_;
  size_t text_bytes_ = 0;  // Of the entries' PTX.
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_PTX_PTX_MODULES_H_
