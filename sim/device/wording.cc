#include "sim/device/wording.h"

#include <span>
#include <utility>

#include "runtime/report/place.h"
#include "support/format.h"

namespace mgpu::sim {

std::string Where(const Call& call) {
  const std::string place = DescribePlace(call);
  return place.empty() ? Format("in call {}", call.number) : "at " + place;
}

Failure FailWith(const Finding& finding) {
  std::string message = finding.summary;
  if (finding.allocated_at.number != 0) {
    message += Format(" (allocated {})", Where(finding.allocated_at));
  }
  for (const Note& note : std::span(finding.notes).subspan(1)) {
    message += Format("\nIt was {} {}.", note.text, Where(note.call));
  }
  if (!finding.advice.empty()) message += "\n" + finding.advice;
  return Failure(Error{finding.kind, std::move(message)});
}

}  // namespace mgpu::sim
