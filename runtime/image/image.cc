#include "runtime/image/image.h"

#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/result.h"
#include "support/elf_file.h"
#include "support/format.h"
#include "support/probed_memory.h"
#include "support/text.h"

namespace mgpu {
namespace {

constexpr std::string_view kFatbinMagic = "\x50\xED\x55\xBA";
constexpr std::string_view kCudaWrapperMagic = "\xB1\x43\x62\x46";
constexpr std::string_view kHipWrapperMagic = "FPIH";
constexpr std::string_view kBitcodeMagic = "BC\xC0\xDE";
constexpr std::string_view kBitcodeWrapperMagic = "\xDE\xC0\x17\x0B";
constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedBundleMagic = "CCOB";

// What compilers emit for GPUs and no backend loads, by a mark that it has.
struct Foreign {
  std::string_view mark;
  std::string_view name;
};
constexpr Foreign kForeignMagics[] = {
    {"\x03\x02\x23\x07", "SPIR-V"},
    {"\x07\x23\x02\x03", "SPIR-V"},
    {"\x10\xFF\x10\xAD", "an LLVM offload binary"},
};
constexpr Foreign kForeignTexts[] = {
    {"OpCapability", "SPIR-V assembly"},
    {"; SPIR-V", "SPIR-V assembly"},
    {"spirv.module", "SPIR-V in MLIR's syntax"},
    {"target triple", "LLVM IR"},
    {"; ModuleID", "LLVM IR"},
    {".amdgcn_target", "AMD assembly"},
    {".amdhsa_", "AMD assembly"},
    {"s_endpgm", "AMD assembly"},
};
constexpr uint16_t kIntelGpuMachine = 205;

Result<Image> RefuseForeign(std::string_view name) {
  return Fail(Kind::kUnsupported, "the module is {}, which no backend loads",
              name)
      .WithAdvice(
          "For the simulator or an NVIDIA GPU, lower with "
          "gpu-lower-to-nvvm-pipeline and cubin-format=isa. For an AMD GPU, "
          "lower to ROCDL with format=bin.");
}

// Follows an image's headers, and remembers the furthest byte that they claim.
class Extent {
 public:
  explicit Extent(ProbedMemory& memory) : memory_(memory) {}

  void Claim(uint64_t offset, uint64_t size) {
    end_ =
        std::max(end_, size > UINT64_MAX - offset ? UINT64_MAX : offset + size);
  }

  // Claims and returns the T at `offset`: zero once the image is known bad.
  template <typename T>
  T Read(uint64_t offset) {
    Claim(offset, sizeof(T));
    const std::optional<T> value =
        ok() ? memory_.Read<T>(offset) : std::nullopt;
    unreadable_ = !value;
    return value.value_or(T{});
  }

  bool ok() const { return !unreadable_ && end_ <= kMaxImageBytes; }

  Result<Image> Finish(ImageFormat format, size_t size_hint) {
    if (end_ > kMaxImageBytes) {
      return Fail(Kind::kInvalidArgument,
                  "the module is {} that is truncated, damaged or too large: "
                  "its headers describe {} bytes, and the limit is {}",
                  Describe(format), end_, kMaxImageBytes);
    }
    const std::string_view bytes = memory_.Prefix(end_);
    if (bytes.size() == end_) return Image{format, bytes};
    const bool plausible = size_hint != 0 && size_hint < bytes.size();
    return Fail(Kind::kInvalidArgument,
                "the module is {} that is truncated: its headers describe {} "
                "bytes, and only {} are there",
                Describe(format), end_, plausible ? size_hint : bytes.size());
  }

 private:
  ProbedMemory& memory_;
  uint64_t end_ = 0;
  bool unreadable_ = false;
};

Result<Image> InspectFatbin(Extent extent, size_t size_hint) {
  const auto header_bytes = extent.Read<uint16_t>(6);
  extent.Claim(header_bytes, extent.Read<uint64_t>(8));
  return extent.Finish(ImageFormat::kFatbin, size_hint);
}

Result<Image> InspectElf(ProbedMemory& memory, size_t size_hint) {
  uint64_t size = sizeof(Elf64_Ehdr);
  std::optional<ElfFile> file = ElfFile::Read(memory.Prefix(size));
  if (!file) {
    return Fail(Kind::kInvalidArgument,
                "the module is an ELF file that is truncated in its header");
  }
  const uint16_t machine = file->machine();
  if (machine == kIntelGpuMachine) return RefuseForeign("an Intel GPU binary");
  if (!file->is_64_bit() || (machine != EM_CUDA && machine != EM_AMDGPU)) {
    return Fail(Kind::kInvalidArgument,
                "the module is an ELF file for machine {}, not 64-bit code for "
                "an NVIDIA or AMD GPU",
                machine);
  }
  while (size < file->extent() && file->extent() <= kMaxImageBytes) {
    size = file->extent();
    file = ElfFile::Read(memory.Prefix(size));
  }
  Extent extent(memory);
  extent.Claim(0, file->extent());
  return extent.Finish(
      machine == EM_CUDA ? ImageFormat::kCubin : ImageFormat::kAmdCodeObject,
      size_hint);
}

Result<Image> InspectBundle(Extent extent, size_t size_hint) {
  struct Entry {
    uint64_t offset;
    uint64_t size;
    uint64_t name_bytes;
  };
  const auto count = extent.Read<uint64_t>(kBundleMagic.size());
  uint64_t position = kBundleMagic.size() + sizeof(count);
  for (uint64_t i = 0; i < count && extent.ok(); ++i) {
    const auto entry = extent.Read<Entry>(position);
    extent.Claim(entry.offset, entry.size);
    extent.Claim(position + sizeof(Entry), entry.name_bytes);
    position += sizeof(Entry) + entry.name_bytes;
  }
  return extent.Finish(ImageFormat::kOffloadBundle, size_hint);
}

Result<Image> InspectCompressedBundle(Extent extent, size_t size_hint) {
  const auto version = extent.Read<uint16_t>(4);
  if (version == 1) {
    return Fail(
        Kind::kUnsupported,
        "the module is a compressed offload bundle of version 1, which "
        "does not record its size; build it without --offload-compress");
  }
  extent.Claim(
      0, version == 2 ? extent.Read<uint32_t>(8) : extent.Read<uint64_t>(8));
  return extent.Finish(ImageFormat::kOffloadBundle, size_hint);
}

bool IsControl(char c) {
  return static_cast<unsigned char>(c) < ' ' && (c < '\t' || c > '\r');
}

// Whether `.version` comes first, after any comments.
bool StartsAsPtx(std::string_view text) {
  text = WithoutByteOrderMark(text);
  for (size_t at = 0; (at = text.find_first_not_of(" \t\n\v\f\r", at)) !=
                      std::string_view::npos;) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("/*")) {
      at = std::min(text.find("*/", at + 2), text.size()) + 2;
    } else if (rest.starts_with("//") || rest.starts_with('#')) {
      at = text.find_first_of("\r\n", at);
    } else {
      return rest.starts_with(".version");
    }
  }
  return false;
}

Result<Image> InspectText(ProbedMemory& memory) {
  const std::optional<std::string_view> text = memory.Text(kMaxPtxBytes);
  if (!text) {
    const uint64_t readable = memory.Prefix(kMaxPtxBytes + 1).size();
    if (readable > kMaxPtxBytes) {
      return Fail(Kind::kInvalidArgument,
                  "the module's PTX is longer than the limit of {} bytes",
                  kMaxPtxBytes);
    }
    return Fail(Kind::kInvalidArgument,
                "the module is truncated: its {} readable bytes are neither a "
                "binary image nor PTX text that ends in a NUL",
                readable);
  }
  if (text->empty()) return Fail(Kind::kInvalidArgument, "the module is empty");
  if (text->starts_with("\xFF\xFE") || text->starts_with("\xFE\xFF")) {
    return Fail(Kind::kInvalidArgument,
                "the module is UTF-16 text; save it as UTF-8");
  }
  const std::string_view head = text->substr(0, 8);
  if (std::ranges::any_of(head, IsControl)) {
    std::string bytes;
    for (const char c : head) {
      bytes += Format(" {:02x}", static_cast<unsigned char>(c));
    }
    return Fail(Kind::kInvalidArgument,
                "the module is not PTX text, a fatbin or a GPU code object: it "
                "starts with the bytes{}",
                bytes);
  }
  if (!StartsAsPtx(*text)) {
    for (const auto& [mark, name] : kForeignTexts) {
      if (text->find(mark) != std::string_view::npos)
        return RefuseForeign(name);
    }
  }
  return Image{ImageFormat::kPtx, *text};
}

Result<Image> InspectUnwrapped(const void* data, size_t size_hint) {
  if (data == nullptr) {
    return Fail(Kind::kInvalidArgument, "the module's address is null");
  }
  ProbedMemory memory(data);
  if (memory.Prefix(1).empty()) {
    return Fail(Kind::kInvalidArgument,
                "the module's address {} is not readable memory", data);
  }
  const Extent extent(memory);
  if (memory.StartsWith(kFatbinMagic)) return InspectFatbin(extent, size_hint);
  if (memory.StartsWith(ELFMAG)) return InspectElf(memory, size_hint);
  if (memory.StartsWith(kBundleMagic)) return InspectBundle(extent, size_hint);
  if (memory.StartsWith(kCompressedBundleMagic)) {
    return InspectCompressedBundle(extent, size_hint);
  }
  for (const auto& [magic, name] : kForeignMagics) {
    if (memory.StartsWith(magic)) return RefuseForeign(name);
  }
  if (memory.StartsWith(kBitcodeMagic) ||
      memory.StartsWith(kBitcodeWrapperMagic)) {
    return Image{ImageFormat::kBitcode, memory.Prefix(kBitcodeMagic.size())};
  }
  return InspectText(memory);
}

}  // namespace

std::string_view Describe(ImageFormat format) {
  switch (format) {
    case ImageFormat::kPtx:
      return "PTX text";
    case ImageFormat::kFatbin:
      return "a fatbin";
    case ImageFormat::kCubin:
      return "a cubin";
    case ImageFormat::kBitcode:
      return "LLVM bitcode";
    case ImageFormat::kAmdCodeObject:
      return "an AMD code object";
    case ImageFormat::kOffloadBundle:
      return "an offload bundle";
  }
  return {};
}

Result<Image> InspectImage(const void* data, size_t size_hint) {
  ProbedMemory memory(data);
  if (memory.StartsWith(kCudaWrapperMagic) ||
      memory.StartsWith(kHipWrapperMagic)) {
    return InspectUnwrapped(memory.Read<const void*>(8).value_or(nullptr), 0);
  }
  return InspectUnwrapped(data, size_hint);
}

Error BlameTruncation(const Image& image, size_t size_hint, Error error) {
  if (size_hint == 0 || size_hint >= image.bytes.size()) return error;
  return Fail(Kind::kInvalidArgument,
              "the module is {} that is truncated: it should have {} bytes, "
              "and {} were passed ({})",
              Describe(image.format), image.bytes.size(), size_hint,
              error.message)
      .WithAdvice(error.ToFinding().advice)
      .value();
}

}  // namespace mgpu
