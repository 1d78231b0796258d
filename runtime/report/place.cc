#include "runtime/report/place.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "runtime/report/code_object.h"
#include "runtime/report/symbolizer_process.h"
#include "support/file.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu {
namespace {

struct Places {
  std::mutex mutex;
  SymbolizerProcess symbolizer;
  CodeObjects objects;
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
  if (const std::optional<CodeAddress> code = places.objects.Find(call)) {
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
