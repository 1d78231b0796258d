#include "sim/check/order/unwritten_downloads.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "sim/check/shadow/initialized_bytes.h"

namespace mgpu::sim::order {
namespace {

constexpr size_t kMostDownloads = 16;
// A longer read may be a copy of a struct, padding and all.
constexpr uint64_t kLargestScalar = 8;
constexpr uint64_t kLeastBulk = 16;

}  // namespace

ByteRange UnwrittenDownloads::Watched::Range() const {
  if (!is_seen) return download.addresses;
  const ByteRange hull = download.bytes.Hull();
  return {hull.begin + shift, hull.end + shift};
}

// The host may have written them since, unseen.
bool UnwrittenDownloads::Watched::HoldsFill(ByteRange offsets) const {
  for (uint64_t offset = offsets.begin; offset < offsets.end; ++offset) {
    if (*reinterpret_cast<const std::byte*>(offset + shift) != FillAt(offset)) {
      return false;
    }
  }
  return true;
}

bool UnwrittenDownloads::Watched::Judge(const HostAccess& access) {
  const ByteRange touched = {access.address, access.address + access.bytes};
  if (!touched.Overlaps(Range())) return false;
  if (access.is_write) {
    if (touched.Hull(Range()) != touched) return false;
    JudgeUnseen();
    return true;
  }
  is_seen = true;
  const ByteSet read = download.bytes.Intersection(
      ByteSet({std::max(touched.begin, download.addresses.begin) - shift,
               std::min(touched.end, download.addresses.end) - shift}));
  if (read.empty() || !HoldsFill(*read.FirstRange())) return false;
  const bool is_scalar = access.bytes <= kLargestScalar;
  const bool counts =
      is_scalar ? read.size() == access.bytes
                : download.by_shape &&
                      (read.size() >= kLeastBulk || read == download.bytes);
  if (!counts) return false;
  Finding& finding = is_scalar ? download.if_read : *download.by_shape;
  finding.notes.push_back(
      {"read by the host", {.return_address = access.return_address}});
  download.report(std::move(finding));
  return true;
}

void UnwrittenDownloads::Watched::JudgeUnseen() {
  if (!is_seen && download.by_shape) download.report(*download.by_shape);
}

void UnwrittenDownloads::Add(UnwrittenDownload download) {
  const ByteRange addresses = download.addresses;
  const uint64_t shift = addresses.begin - download.offset;
  size_t left = watched_.size();
  std::erase_if(watched_, [&](Watched& older) {
    if (!older.download.addresses.Overlaps(addresses) &&
        left < kMostDownloads) {
      return false;
    }
    older.JudgeUnseen();
    --left;
    return true;
  });
  watched_.push_back({std::move(download), shift});
}

void UnwrittenDownloads::OnHostAccess(const HostAccess& access) {
  std::erase_if(watched_,
                [&](Watched& watched) { return watched.Judge(access); });
}

void UnwrittenDownloads::OnExit() {
  for (Watched& watched : std::exchange(watched_, {})) watched.JudgeUnseen();
}

void UnwrittenDownloads::ForEachRange(
    const std::function<void(ByteRange)>& visit) const {
  for (const Watched& watched : watched_) visit(watched.Range());
}

}  // namespace mgpu::sim::order
