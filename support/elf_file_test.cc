#include "support/elf_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "support/guarded_bytes.h"

namespace mgpu {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::Optional;

// The section headers come before what they describe.
struct Sample {
  Elf64_Ehdr header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64},
                       .e_machine = EM_X86_64,
                       .e_shoff = 64,
                       .e_shentsize = 64,
                       .e_shnum = 3,
                       .e_shstrndx = 2};
  Elf64_Shdr sections[3] = {
      {},
      {.sh_type = SHT_SYMTAB, .sh_offset = 256, .sh_size = 48, .sh_link = 2},
      {.sh_name = 3, .sh_type = SHT_STRTAB, .sh_offset = 304, .sh_size = 8}};
  Elf64_Sym symbols[2] = {{}, {.st_name = 1, .st_shndx = 2, .st_value = 7}};
  char strings[8] = "\0f\0.str";
};

std::string SampleBytes() {
  const Sample sample;
  return {reinterpret_cast<const char*>(&sample), sizeof sample};
}

TEST(ElfFileTest, ReadsSectionsAndSymbols) {
  const std::string bytes = SampleBytes();
  const ElfFile file = ElfFile::Read(bytes).value();
  EXPECT_EQ(file.machine(), EM_X86_64);
  EXPECT_EQ(file.extent(), bytes.size());
  EXPECT_EQ(file.NameOf(file.sections().at(2)), ".str");
  EXPECT_THAT(file.Symbols(), Optional(ElementsAre(FieldsAre("f", 7, 2))));
}

TEST(ElfFileTest, AFileThatIsCutShortClaimsMore) {
  const std::string bytes = SampleBytes();
  for (size_t size = 0; size < bytes.size(); ++size) {
    const GuardedBytes guarded(bytes.substr(0, size));
    const auto file = ElfFile::Read({guarded.data(), size});
    ASSERT_EQ(file.has_value(), size >= sizeof(Elf64_Ehdr));
    if (!file) continue;
    EXPECT_GT(file->extent(), size);
    EXPECT_EQ(file->Symbols().has_value(), size >= 304);
  }
}

TEST(ElfFileTest, NoWrongFieldLeadsOutsideTheBytes) {
  for (size_t at = SELFMAG; at + 8 <= sizeof(Sample); ++at) {
    for (const size_t width : {1, 8}) {
      const std::string bytes = SampleBytes().replace(at, width, width, '\xFF');
      const GuardedBytes guarded(bytes);
      const ElfFile file =
          ElfFile::Read({guarded.data(), bytes.size()}).value();
      for (const Elf64_Shdr& section : file.sections()) {
        EXPECT_THAT(bytes,
                    testing::HasSubstr(std::string(file.NameOf(section))));
      }
      for (const auto& symbol :
           file.Symbols().value_or(std::vector<ElfFile::Symbol>())) {
        EXPECT_THAT(bytes, testing::HasSubstr(std::string(symbol.name)));
        EXPECT_LT(symbol.section, file.sections().size());
      }
    }
  }
}

}  // namespace
}  // namespace mgpu
