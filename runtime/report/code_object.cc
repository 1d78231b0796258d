#include "runtime/report/code_object.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "support/elf_file.h"
#include "support/file.h"
#include "support/format.h"

namespace mgpu {
namespace {

// The list through which LLVM tells debuggers of the objects that it loaded.
struct JitEntry {
  const JitEntry* next;
  const JitEntry* previous;
  const char* image;
  uint64_t image_bytes;
};
struct JitDescriptor {
  uint32_t version;
  uint32_t action;
  const JitEntry* relevant;
  const JitEntry* first;
};

// LLVM writes the addresses at which it put the sections into their headers.
bool HoldsCode(std::string_view image, uintptr_t address) {
  const std::optional<ElfFile> file = ElfFile::Read(image);
  return file &&
         std::ranges::any_of(file->sections(), [&](const auto& section) {
           return (section.sh_flags & SHF_EXECINSTR) != 0 &&
                  address - section.sh_addr < section.sh_size;
         });
}

std::string PathOf(int descriptor) {
  return Format("/proc/{}/fd/{}", getpid(), descriptor);
}

}  // namespace

std::optional<CodeAddress> CodeObjects::Find(const void* address) {
  std::optional<CodeAddress> loaded = FindLoaded(address);
  return loaded ? loaded : FindJustInTime(address);
}

std::optional<CodeAddress> CodeObjects::FindLoaded(const void* address) {
  Dl_info info;
  link_map* map = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&map),
              RTLD_DL_LINKMAP) == 0) {
    return std::nullopt;
  }
  const auto [entry, is_new] = descriptors_.try_emplace(info.dli_fbase);
  if (is_new) {
    const bool is_program = *map->l_name == '\0';
    entry->second =
        open(is_program ? "/proc/self/exe" : map->l_name, O_RDONLY | O_CLOEXEC);
  }
  const std::string_view path = info.dli_fname;
  return CodeAddress{PathOf(entry->second),
                     reinterpret_cast<uintptr_t>(address) - map->l_addr,
                     std::string(path.substr(path.rfind('/') + 1))};
}

std::optional<CodeAddress> CodeObjects::FindJustInTime(const void* address) {
  const auto* list = static_cast<const JitDescriptor*>(
      dlsym(RTLD_DEFAULT, "__jit_debug_descriptor"));
  if (list == nullptr) return std::nullopt;
  const auto offset = reinterpret_cast<uintptr_t>(address);
  for (const JitEntry* object = list->first; object != nullptr;
       object = object->next) {
    const std::string_view image(object->image, object->image_bytes);
    if (!HoldsCode(image, offset)) continue;
    const auto [entry, is_new] = descriptors_.try_emplace(object->image);
    if (is_new) {
      entry->second = memfd_create("mgpu-jit", MFD_CLOEXEC);
      WriteAll(entry->second, image);
    }
    return CodeAddress{PathOf(entry->second), offset, ""};
  }
  return std::nullopt;
}

}  // namespace mgpu
