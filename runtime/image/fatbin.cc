#include "runtime/image/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"

namespace mgpu {
namespace {

struct FileHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entry_bytes;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t compressed_bytes;
  uint32_t unused_before_sm[2];
  uint32_t sm;
  uint64_t unused_before_flags;
  uint64_t flags;
  uint64_t unused_after_flags;
  uint64_t decompressed_bytes;
};
static_assert(sizeof(FileHeader) == 16 && sizeof(EntryHeader) == 64);

constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kArchitectureSpecificFlag = 0x100000;

// Returns zeros if `bytes` is too short.
template <typename Header>
Header ReadHeader(std::string_view bytes) {
  Header header{};
  if (bytes.size() >= sizeof(header)) {
    bytes.copy(reinterpret_cast<char*>(&header), sizeof(header));
  }
  return header;
}

FatbinEntry MakeEntry(const EntryHeader& header, std::string_view payload) {
  FatbinEntry entry{
      .sm = header.sm,
      .architecture_specific = (header.flags & kArchitectureSpecificFlag) != 0,
      .stored = payload,
      .decompressed_bytes = payload.size()};
  if (header.kind == 1) entry.content = FatbinEntry::Content::kPtx;
  if (header.kind == 2) entry.content = FatbinEntry::Content::kCubin;
  if ((header.flags & (kLz4Flag | kZstdFlag)) != 0) {
    entry.compression = (header.flags & kZstdFlag) != 0
                            ? FatbinEntry::Compression::kZstd
                            : FatbinEntry::Compression::kLz4;
    entry.stored = payload.substr(0, header.compressed_bytes);
    entry.decompressed_bytes = header.decompressed_bytes;
  }
  return entry;
}

Result<std::string> Decompress(const FatbinEntry& entry) {
  const uint64_t size = entry.decompressed_bytes;
  if (size > kMaxDecompressedBytes) {
    return Fail(Kind::kInvalidArgument,
                "a fatbin entry decompresses to {} bytes, and the limit is {}",
                size, kMaxDecompressedBytes);
  }
  // Left untouched, so that a size which is only claimed costs nothing.
  const auto buffer = std::make_unique_for_overwrite<char[]>(size);
  const std::string_view stored = entry.stored.substr(0, INT_MAX);
  const bool zstd = entry.compression == FatbinEntry::Compression::kZstd;
  const uint64_t produced =
      zstd ? ZSTD_decompress(buffer.get(), size, stored.data(), stored.size())
           : LZ4_decompress_safe(stored.data(), buffer.get(),
                                 static_cast<int>(stored.size()),
                                 static_cast<int>(size));
  // Both libraries report an error as a value far above the limit.
  if (produced != size) {
    return Fail(Kind::kInvalidArgument,
                "the fatbin is truncated or damaged: its {} entry for sm_{} "
                "does not decompress to the {} bytes that it claims",
                zstd ? "zstd" : "LZ4", entry.sm, size);
  }
  return std::string(buffer.get(), size);
}

}  // namespace

Result<std::vector<FatbinEntry>> ListFatbinEntries(std::string_view fatbin) {
  uint64_t offset = ReadHeader<FileHeader>(fatbin).header_bytes;
  if (offset < sizeof(FileHeader)) {
    return Fail(Kind::kInvalidArgument,
                "the fatbin is truncated or damaged in its header");
  }
  std::vector<FatbinEntry> entries;
  while (offset < fatbin.size()) {
    const std::string_view rest = fatbin.substr(offset);
    const auto header = ReadHeader<EntryHeader>(rest);
    if (header.header_bytes < sizeof(EntryHeader) ||
        header.header_bytes > rest.size() ||
        header.padded_bytes > rest.size() - header.header_bytes) {
      return Fail(Kind::kInvalidArgument,
                  "the fatbin is truncated or damaged: the entry at offset {} "
                  "does not fit its {} bytes",
                  offset, fatbin.size());
    }
    entries.push_back(MakeEntry(
        header, rest.substr(header.header_bytes, header.padded_bytes)));
    offset += header.header_bytes + header.padded_bytes;
  }
  return entries;
}

Result<std::string> Extract(const FatbinEntry& entry) {
  Result<std::string> contents =
      entry.compression == FatbinEntry::Compression::kNone
          ? std::string(entry.stored)
          : Decompress(entry);
  if (contents && entry.content == FatbinEntry::Content::kPtx) {
    contents->resize(std::min(contents->size(), contents->find('\0')));
  }
  return contents;
}

}  // namespace mgpu
