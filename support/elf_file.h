// The sections and symbols of an ELF file in memory.

#ifndef MGPU_SUPPORT_ELF_FILE_H_
#define MGPU_SUPPORT_ELF_FILE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace mgpu::driver {

// Names point into the file's bytes.
struct ElfFile {
  struct Section {
    std::string_view name;
    uint64_t size = 0;
  };
  struct Symbol {
    std::string_view name;
    uint64_t value = 0;
    uint16_t section = 0;  // An index into `sections`.
  };

  std::vector<Section> sections;
  // From `.symtab`: those that are defined in a section and do not name one.
  std::vector<Symbol> symbols;
};

// Gives nothing unless `bytes` is a sound 64-bit ELF file with sections.
std::optional<ElfFile> ParseElf(std::string_view bytes);

}  // namespace mgpu::driver

#endif  // MGPU_SUPPORT_ELF_FILE_H_
