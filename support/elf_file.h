// The one reader of ELF files.

#ifndef MGPU_SUPPORT_ELF_FILE_H_
#define MGPU_SUPPORT_ELF_FILE_H_

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace mgpu {

// A view of bytes that may be cut short or hold anything. Nothing outside them
// is read, and names point into them. Of a 32-bit file, only `machine` is read.
class ElfFile {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t value = 0;
    uint16_t section = 0;  // An index into `sections()`.
  };

  // Gives nothing unless `bytes` start with a whole ELF header.
  static std::optional<ElfFile> Read(std::string_view bytes);

  uint16_t machine() const { return header_.e_machine; }
  bool is_64_bit() const { return header_.e_ident[EI_CLASS] == ELFCLASS64; }

  // The file's size, by those of its headers that are there. If that is more
  // than was given, more bytes may hold more headers, and raise it again.
  uint64_t extent() const { return extent_; }

  // As many as are there.
  const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  // Empty if it cannot be read.
  std::string_view NameOf(const Elf64_Shdr& section) const;

  // Those of `.symtab` that are defined in a section and do not name one. Gives
  // nothing unless all section headers, and the table if any, are there.
  std::optional<std::vector<Symbol>> Symbols() const;

 private:
  ElfFile(std::string_view bytes, const Elf64_Ehdr& header);

  void Claim(uint64_t offset, uint64_t size);
  template <typename Entry>
  std::vector<Entry> ClaimTable(uint64_t offset, uint64_t count,
                                uint64_t stride);
  std::string_view StringAt(uint64_t table, uint64_t offset) const;

  std::string_view bytes_;
  Elf64_Ehdr header_;
  uint64_t extent_ = sizeof(Elf64_Ehdr);
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace mgpu

#endif  // MGPU_SUPPORT_ELF_FILE_H_
