#include "support/elf_file.h"

#include <algorithm>
#include <cstring>

namespace mgpu {
namespace {

// The part of that range which lies within `bytes`.
std::string_view Slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

// The entries that lie wholly within `bytes`.
template <typename Entry>
std::vector<Entry> ReadTable(std::string_view bytes, uint64_t count,
                             uint64_t stride = sizeof(Entry)) {
  std::vector<Entry> entries;
  while (entries.size() < count && bytes.size() >= sizeof(Entry)) {
    bytes.copy(reinterpret_cast<char*>(&entries.emplace_back()), sizeof(Entry));
    bytes = Slice(bytes, stride, UINT64_MAX);
  }
  return entries;
}

}  // namespace

std::optional<ElfFile> ElfFile::Read(std::string_view bytes) {
  const auto header = ReadTable<Elf64_Ehdr>(bytes, 1);
  if (header.empty() || !bytes.starts_with(ELFMAG)) return std::nullopt;
  return ElfFile(bytes, header.front());
}

template <typename Entry>
std::vector<Entry> ElfFile::ClaimTable(uint64_t offset, uint64_t count,
                                       uint64_t stride) {
  if (count != 0) Claim(offset, (count - 1) * stride + sizeof(Entry));
  return ReadTable<Entry>(Slice(bytes_, offset, UINT64_MAX), count, stride);
}

ElfFile::ElfFile(std::string_view bytes, const Elf64_Ehdr& header)
    : bytes_(bytes), header_(header) {
  if (!is_64_bit()) return;
  for (const Elf64_Phdr& segment : ClaimTable<Elf64_Phdr>(
           header.e_phoff, header.e_phnum, header.e_phentsize)) {
    Claim(segment.p_offset, segment.p_filesz);
  }
  sections_ = ClaimTable<Elf64_Shdr>(header.e_shoff, header.e_shnum,
                                     header.e_shentsize);
  for (const Elf64_Shdr& section : sections_) {
    // Processors have section types of their own that occupy no bytes either.
    if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC) {
      Claim(section.sh_offset, section.sh_size);
    }
  }
}

void ElfFile::Claim(uint64_t offset, uint64_t size) {
  extent_ = std::max(extent_, offset + std::min(size, UINT64_MAX - offset));
}

std::string_view ElfFile::NameOf(const Elf64_Shdr& section) const {
  return StringAt(header_.e_shstrndx, section.sh_name);
}

std::string_view ElfFile::StringAt(uint64_t table, uint64_t offset) const {
  if (table >= sections_.size()) return {};
  const std::string_view rest =
      Slice(Slice(bytes_, sections_[table].sh_offset, sections_[table].sh_size),
            offset, UINT64_MAX);
  return rest.substr(0, rest.find('\0'));
}

std::optional<std::vector<ElfFile::Symbol>> ElfFile::Symbols() const {
  if (sections_.size() != header_.e_shnum ||
      header_.e_shstrndx >= sections_.size()) {
    return std::nullopt;
  }
  std::vector<Symbol> symbols;
  const auto table = std::ranges::find(sections_, Elf64_Word{SHT_SYMTAB},
                                       &Elf64_Shdr::sh_type);
  if (table == sections_.end()) return symbols;
  const std::string_view bytes =
      Slice(bytes_, table->sh_offset, table->sh_size);
  if (bytes.size() != table->sh_size || table->sh_link >= sections_.size()) {
    return std::nullopt;
  }
  for (const Elf64_Sym& symbol : ReadTable<Elf64_Sym>(bytes, UINT64_MAX)) {
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < sections_.size() &&
        ELF64_ST_TYPE(symbol.st_info) != STT_SECTION) {
      symbols.push_back({StringAt(table->sh_link, symbol.st_name),
                         symbol.st_value, symbol.st_shndx});
    }
  }
  return symbols;
}

}  // namespace mgpu
