#include "runtime/report/place.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "runtime/report/symbolizer_process.h"
#include "support/elf_file.h"
#include "support/file.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu {
namespace {

// An address, and the ELF file behind it.
struct CodeAddress {
  // A path under /proc by which another process can read the file. It needs no
  // quoting, and lasts even if the file is deleted.
  std::string file;
  uint64_t offset = 0;  // The address as the file's own tables have it.
  std::string name;     // The file's base name. Empty for just-in-time code.
};

// The descriptors of those files, by the image's start in memory.
using OpenFiles = std::map<const void*, int>;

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

std::optional<CodeAddress> FindLoaded(const void* address, OpenFiles& files) {
  Dl_info info;
  link_map* map = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&map),
              RTLD_DL_LINKMAP) == 0) {
    return std::nullopt;
  }
  const auto [entry, is_new] = files.try_emplace(info.dli_fbase);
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

std::optional<CodeAddress> FindJustInTime(const void* address,
                                          OpenFiles& files) {
  const auto* list = static_cast<const JitDescriptor*>(
      dlsym(RTLD_DEFAULT, "__jit_debug_descriptor"));
  if (list == nullptr) return std::nullopt;
  const auto offset = reinterpret_cast<uintptr_t>(address);
  for (const JitEntry* object = list->first; object != nullptr;
       object = object->next) {
    const std::string_view image(object->image, object->image_bytes);
    if (!HoldsCode(image, offset)) continue;
    const auto [entry, is_new] = files.try_emplace(object->image);
    if (is_new) {
      entry->second = memfd_create("mgpu-jit", MFD_CLOEXEC);
      WriteAll(entry->second, image);
    }
    return CodeAddress{PathOf(entry->second), offset, ""};
  }
  return std::nullopt;
}

struct Places {
  std::mutex mutex;
  SymbolizerProcess symbolizer;
  OpenFiles files;
  std::unordered_map<const void*, Place> known = {{nullptr, {}}};
};

Places& TheProcess() {
  static Places& places = *new Places;
  return places;
}

Place LookUp(Places& places, const void* return_address) {
  // The return address may belong to the line after the call.
  const char* call = static_cast<const char*>(return_address) - 1;
  Place place;
  std::optional<CodeAddress> code = FindLoaded(call, places.files);
  if (!code) code = FindJustInTime(call, places.files);
  if (code) {
    place = places.symbolizer.Ask(code->file, code->offset);
    place.file = DisplayPath(place.file);
    if (!code->name.empty()) {
      place.binary_offset = Format("{}+{:#x}", code->name, code->offset);
    }
  }
  Dl_info info;
  if (place.function.empty() && dladdr(call, &info) != 0 &&
      info.dli_sname != nullptr) {
    place.function = Demangle(info.dli_sname);
  }
  return place;
}

}  // namespace

const Place& PlaceOf(const void* return_address) {
  Places& places = TheProcess();
  const std::lock_guard lock(places.mutex);
  const auto [entry, is_new] = places.known.try_emplace(return_address);
  if (is_new) entry->second = LookUp(places, return_address);
  return entry->second;
}

void UseSymbolizer(std::string program) {
  Places& places = TheProcess();
  const std::lock_guard lock(places.mutex);
  places.symbolizer = SymbolizerProcess(std::move(program));
}

std::string Describe(const Place& place) {
  if (place.line != 0) {
    std::string line = Format("{}:{}", place.file, place.line);
    if (place.function.empty() || place.file.ends_with(".mlir")) return line;
    return Format("{} in {}", line, place.function);
  }
  if (place.function.empty()) return place.binary_offset;
  if (place.binary_offset.empty()) return place.function;
  return Format("{} ({})", place.function, place.binary_offset);
}

std::string DisplayPath(const std::string& path) {
  std::string_view shown = path;
  const auto drop = [&](const std::string& prefix) {
    if (shown.starts_with(prefix)) shown.remove_prefix(prefix.size());
  };
  char directory[PATH_MAX];
  if (getcwd(directory, sizeof directory) != nullptr) {
    drop(std::string(directory) + '/');
  }
  drop("/proc/self/cwd/");  // What Bazel records as the build's directory.
  drop("./");
  return std::string(shown);
}

std::string ReadSourceFile(const std::string& path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return ReadTextFile(path).value_or("");
}

}  // namespace mgpu
