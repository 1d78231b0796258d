#include "runtime/driver/program_symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "support/elf_file.h"

namespace mgpu::driver {
namespace {

// Null for the heap and for code from a JIT. The executable's name is empty.
const link_map* FileHolding(const void* address) {
  Dl_info info;
  void* file = nullptr;
  if (dladdr1(address, &info, &file, RTLD_DL_LINKMAP) == 0) return nullptr;
  return static_cast<const link_map*>(file);
}

std::vector<std::string> LoadedFiles() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(
            file->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

uint64_t LibrariesClosed() {
  uint64_t closed = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t, void* count) {
        *static_cast<uint64_t*>(count) = file->dlpi_subs;
        return 1;
      },
      &closed);
  return closed;
}

void* FindInSymbolTable(const link_map& file, std::string_view name) {
  const char* path = *file.l_name == '\0' ? "/proc/self/exe" : file.l_name;
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  const auto size = static_cast<size_t>(lseek(descriptor, 0, SEEK_END));
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (bytes == MAP_FAILED) return nullptr;
  void* function = nullptr;
  const auto elf = ElfFile::Read({static_cast<const char*>(bytes), size});
  if (const auto symbols = elf ? elf->Symbols() : std::nullopt) {
    for (const ElfFile::Symbol& symbol : *symbols) {
      if (symbol.name == name) {
        function = reinterpret_cast<void*>(file.l_addr + symbol.value);
      }
    }
  }
  munmap(bytes, size);
  return function;
}

}  // namespace

void* FindExportedFunction(const void* user, const char* name,
                           const void* excluded) {
  std::vector<std::string> paths = LoadedFiles();
  if (const link_map* file = FileHolding(user)) {
    paths.insert(paths.begin(), file->l_name);
  }
  for (const std::string& path : paths) {
    void* library =
        dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* function = dlsym(library, name);
    dlclose(library);
    if (function != nullptr && function != excluded) return function;
  }
  return nullptr;
}

void* RuntimeFunction::For(const void* user) {
  // The loader's calls stay outside the lock: a library's constructor, which
  // runs under the loader's own lock, may launch a kernel.
  const uint64_t closed = LibrariesClosed();
  {
    const std::lock_guard lock(mutex_);
    if (closed != libraries_closed_) known_.clear();
    libraries_closed_ = closed;
    if (const auto it = known_.find(user); it != known_.end()) {
      return it->second;
    }
  }
  const link_map* file = FileHolding(user);
  void* function = file != nullptr ? FindInSymbolTable(*file, name_) : nullptr;
  if (function == nullptr) function = FindExportedFunction(user, name_);
  if (function != nullptr) {
    const std::lock_guard lock(mutex_);
    known_.emplace(user, function);
  }
  return function;
}

}  // namespace mgpu::driver
