// An owned file descriptor.

#ifndef MGPU_TOOLS_PROCESS_DESCRIPTOR_H_
#define MGPU_TOOLS_PROCESS_DESCRIPTOR_H_

#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string_view>
#include <utility>

namespace mgpu::tools {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }

  // On failure, `errno` says why.
  bool WriteAll(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written =
          write(number_, std::to_address(bytes.begin()), bytes.size());
      if (written < 0 && errno != EINTR) return false;
      if (written > 0) bytes.remove_prefix(written);
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_DESCRIPTOR_H_
