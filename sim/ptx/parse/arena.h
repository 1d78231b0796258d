#ifndef MGPU_SIM_PTX_PARSE_ARENA_H_
#define MGPU_SIM_PTX_PARSE_ARENA_H_

#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace mgpu::sim::ptx {

// Owns a module's text and everything else that its views point to.
class ModuleArena {
 public:
  explicit ModuleArena(std::string text) : text_(std::move(text)) {}

  // A NUL follows it.
  std::string_view text() const { return text_; }

  template <typename T>
  std::span<T> Copy(std::span<const T> items) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (items.empty()) return {};
    T* copy = static_cast<T*>(memory_.allocate(items.size_bytes(), alignof(T)));
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return {copy, items.size()};
  }

  std::string_view CopyText(std::string_view text) {
    const std::span<char> copy = Copy<char>(text);
    return {copy.data(), copy.size()};
  }

 private:
  std::string text_;
  std::pmr::monotonic_buffer_resource memory_{std::pmr::new_delete_resource()};
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_ARENA_H_
