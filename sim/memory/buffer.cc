#include "sim/memory/buffer.h"

#include <utility>

#include "support/format.h"

namespace mgpu::sim {

Buffer::Buffer(Description description, uint64_t number, uint64_t address,
               std::byte* bytes)
    : description_(std::move(description)),
      number_(number),
      address_(address),
      bytes_(bytes) {}

std::string Buffer::Describe() const {
  switch (kind()) {
    case BufferKind::kDevice:
      return Format("device buffer #{}", number_);
    case BufferKind::kHostShared:
      return Format("host-shared buffer #{}", number_);
    case BufferKind::kRegistered:
      return Format("registered buffer #{}", number_);
    case BufferKind::kDeviceHeap:
      return Format("device heap buffer #{}", number_);
    case BufferKind::kModuleData:
      break;
  }
  return description_.name.empty()
             ? Format("module data #{}", number_)
             : Format("module variable {}", Quote(description_.name));
}

void Buffer::DropAttachments() {
  Attachment* next = attachments_.exchange(nullptr);
  while (next != nullptr) delete std::exchange(next, next->next_);
}

}  // namespace mgpu::sim
