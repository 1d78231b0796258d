#include "runtime/driver/module_globals.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "runtime/image/fatbin.h"
#include "runtime/image/image.h"
#include "runtime/result.h"
#include "support/elf_file.h"

namespace mgpu::driver {
namespace {

using Names = std::set<std::string>;

bool IsWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         (c >= '0' && c <= '9') || c == '_' || c == '$' || c == '%' || c == ':';
}

// Splits PTX, of any version, just far enough to find declarations. A token is
// a directive (".global"), a word with its modifiers ("ld.global.u32") or one
// other character. Comments and strings are skipped.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  // Empty at the end.
  std::string_view Next() {
    while (SkipBlank()) {
    }
    size_t size = std::min<size_t>(1, rest_.size());
    const bool is_word = size == 1 && IsWordCharacter(rest_[0]);
    if (is_word || rest_.starts_with('.')) {
      while (
          size < rest_.size() && rest_[size - 1] != ':' &&
          (IsWordCharacter(rest_[size]) || (is_word && rest_[size] == '.'))) {
        ++size;
      }
    }
    const std::string_view token = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return token;
  }

 private:
  bool SkipBlank() {
    if (rest_.empty()) return false;
    if (rest_[0] > 0 && rest_[0] <= ' ') return Skip(1, "");
    if (rest_.starts_with("//")) return Skip(2, "\n");
    if (rest_.starts_with("/*")) return Skip(2, "*/");
    if (rest_.starts_with('"')) return Skip(1, "\"");
    return false;
  }

  bool Skip(size_t opener_size, std::string_view closer) {
    const size_t end = rest_.find(closer, opener_size);
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size()
                                                      : end + closer.size());
    return true;
  }

  std::string_view rest_;
};

// Reads what follows the state space: ".align 4 .b8 a[4] = {1, 2}, b;".
bool AddDeclaration(Scanner& scanner, Names& names) {
  bool wants_name = true;
  int depth = 0;
  for (auto token = scanner.Next(); token != ";"; token = scanner.Next()) {
    if (token.empty() || token == "<" || token == ".attribute") return false;
    if (token == "{" || token == "(") ++depth;
    if (token == "}" || token == ")") --depth;
    if (token == "," && depth == 0) {
      wants_name = true;
    } else if (wants_name && token[0] != '.' &&
               (token[0] < '0' || token[0] > '9')) {
      names.emplace(token);
      wants_name = false;
    }
  }
  return true;
}

bool AddFromPtx(std::string_view text, Names& names) {
  Scanner scanner(text);
  int depth = 0;
  std::string_view previous;
  for (auto token = scanner.Next(); !token.empty(); token = scanner.Next()) {
    if (token == "{") ++depth;
    if (token == "}") --depth;
    if (token == ".tex" && depth == 0) return false;
    // In ".param .u64 .ptr .global p" the space is the pointer's target.
    if ((token == ".global" || token == ".const") && previous != ".ptr") {
      // The driver cannot look up a variable that is private to a function.
      if (depth != 0 || !AddDeclaration(scanner, names)) return false;
    }
    previous = token;
  }
  return true;
}

bool AddFromCubin(std::string_view bytes, Names& names) {
  const std::optional<ElfFile> file = ElfFile::Read(bytes);
  const auto symbols = file ? file->Symbols() : std::nullopt;
  if (!symbols) return false;
  for (size_t i = 0; i < file->sections().size(); ++i) {
    const std::string_view name = file->NameOf(file->sections()[i]);
    if (file->sections()[i].sh_size == 0 ||
        (!name.starts_with(".nv.global") && name != ".nv.constant3")) {
      continue;
    }
    bool named = false;
    for (const ElfFile::Symbol& symbol : *symbols) {
      if (symbol.section != i) continue;
      names.emplace(symbol.name);
      named = true;
    }
    if (!named) return false;
  }
  return true;
}

// The driver may pick any entry, so all count.
bool AddFromFatbin(std::string_view bytes, Names& names) {
  const auto entries = ListFatbinEntries(bytes);
  return entries &&
         std::ranges::all_of(*entries, [&](const FatbinEntry& entry) {
           if (entry.content == FatbinEntry::Content::kOther) return false;
           const Result<std::string> content = Extract(entry);
           return content && (entry.content == FatbinEntry::Content::kPtx
                                  ? AddFromPtx(*content, names)
                                  : AddFromCubin(*content, names));
         });
}

}  // namespace

std::optional<Names> ListGlobals(const Image& image) {
  Names names;
  const auto& [format, bytes] = image;
  const bool complete =
      (format == ImageFormat::kPtx && AddFromPtx(bytes, names)) ||
      (format == ImageFormat::kCubin && AddFromCubin(bytes, names)) ||
      (format == ImageFormat::kFatbin && AddFromFatbin(bytes, names));
  if (!complete) return std::nullopt;
  return names;
}

}  // namespace mgpu::driver
