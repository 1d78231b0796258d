#include "sim/device/front_ends.h"

#include "sim/cpp/front_end.h"
#include "sim/ptx/front_end.h"

namespace mgpu::sim {

FrontEnds::FrontEnds(const Chip& chip, const Options& options, Memory& memory,
                     std::FILE* output)
    : machine_(options, output) {
  // One line for each format. PTX takes whatever is left, so it stays last.
  front_ends_.push_back(MakeCppFrontEnd(chip));
  front_ends_.push_back(ptx::MakePtxFrontEnd(chip, machine_, memory));
}

Result<std::unique_ptr<Module>> FrontEnds::Load(const ModuleImage& image,
                                                int device) {
  for (const std::unique_ptr<FrontEnd>& front_end : front_ends_) {
    if (front_end->Recognizes(image)) return front_end->Load(image, device);
  }
  return Fail(Kind::kUnsupported, "no front end recognizes the module");
}

}  // namespace mgpu::sim
