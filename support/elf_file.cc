#include "support/elf_file.h"

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace mgpu::driver {
namespace {

template <typename T>
std::optional<std::vector<T>> ReadArray(std::string_view bytes, uint64_t offset,
                                        uint64_t count) {
  if (count == 0 || offset > bytes.size() ||
      count > (bytes.size() - offset) / sizeof(T)) {
    return std::nullopt;
  }
  std::vector<T> values(count);
  std::memcpy(values.data(), bytes.data() + offset, count * sizeof(T));
  return values;
}

std::string_view Name(std::string_view bytes, const Elf64_Shdr& strings,
                      uint64_t offset) {
  if (strings.sh_offset > bytes.size()) return {};
  const std::string_view table =
      bytes.substr(strings.sh_offset, strings.sh_size);
  if (offset > table.size()) return {};
  const std::string_view rest = table.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

std::optional<ElfFile> ParseElf(std::string_view bytes) {
  const auto headers = ReadArray<Elf64_Ehdr>(bytes, 0, 1);
  if (!headers || !bytes.starts_with(ELFMAG) || bytes[EI_CLASS] != ELFCLASS64) {
    return std::nullopt;
  }
  const Elf64_Ehdr& header = headers->front();
  const auto sections =
      ReadArray<Elf64_Shdr>(bytes, header.e_shoff, header.e_shnum);
  if (!sections || header.e_shstrndx >= sections->size()) return std::nullopt;

  ElfFile file;
  for (const Elf64_Shdr& section : *sections) {
    file.sections.push_back(
        {Name(bytes, (*sections)[header.e_shstrndx], section.sh_name),
         section.sh_size});
    if (section.sh_type != SHT_SYMTAB) continue;
    const auto symbols = ReadArray<Elf64_Sym>(
        bytes, section.sh_offset, section.sh_size / sizeof(Elf64_Sym));
    if (!symbols || section.sh_link >= sections->size()) return std::nullopt;
    for (const Elf64_Sym& symbol : *symbols) {
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= sections->size() ||
          ELF64_ST_TYPE(symbol.st_info) == STT_SECTION) {
        continue;
      }
      file.symbols.push_back(
          {Name(bytes, (*sections)[section.sh_link], symbol.st_name),
           symbol.st_value, symbol.st_shndx});
    }
  }
  return file;
}

}  // namespace mgpu::driver
