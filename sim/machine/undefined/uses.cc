#include "sim/machine/undefined/uses.h"

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "runtime/finding.h"
#include "sim/machine/block.h"
#include "support/format.h"

namespace mgpu::sim::undefined {
namespace {

std::string_view DeedOf(Use use) {
  switch (use) {
    case Use::kBranch:
      return "used to decide a branch";
    case Use::kAddress:
      return "used in an address";
    case Use::kResult:
      return "stored as part of a result";
    default:
      return "used";
  }
}

std::string DeedOf(const Cause& cause) {
  switch (cause.kind) {
    case Cause::Kind::kRegister:
      return "read from an unwritten register";
    case Cause::Kind::kLocal:
      return "loaded from unwritten local memory";
    case Cause::Kind::kMemory:
      return cause.bytes.buffer != nullptr
                 ? "loaded from unwritten global memory"
                 : "loaded from unwritten shared memory";
    case Cause::Kind::kAbsentLane:
      return Format("shuffled from absent lane {}", cause.bytes.offset);
    default:
      return "divided";
  }
}

// For a value that `lane` has at `op`.
Note SourceNote(Block& block, const Op& op, uint32_t lane, const Cause& cause) {
  const bool is_register = cause.kind == Cause::Kind::kRegister;
  return block.Describe(cause.op != nullptr ? *cause.op : op,
                        is_register ? lane : cause.lane, DeedOf(cause));
}

// For any cause but kMemory, which is the observer's to report.
Finding FindingOn(Cause::Kind kind) {
  switch (kind) {
    case Cause::Kind::kRegister:
      return {.kind = Kind::kUninitializedRead,
              .subject = "of a register",
              .advice =
                  "On the path that this thread took, nothing gave the "
                  "variable a value. Initialize it where it is declared."};
    case Cause::Kind::kLocal:
      return {.kind = Kind::kUninitializedRead,
              .subject = "of local memory",
              .advice =
                  "A thread's own variables and arrays start with "
                  "whatever was there. Write them first."};
    case Cause::Kind::kAbsentLane:
      return {.kind = Kind::kDivergence,
              .summary =
                  "a result depends on a value that was shuffled from a "
                  "lane which took no part in the shuffle",
              .advice =
                  "That lane is outside the mask, has exited, or is past "
                  "the end of the block, so its value is undefined. Drop "
                  "such values, or let every lane take part."};
    default:
      return {
          .kind = Kind::kArithmetic,
          .severity = Severity::kWarning,
          .summary = "an integer is divided by zero, and the result is used",
          .advice =
              "The result is unspecified, and a compiler may assume "
              "that the divisor is not zero. Test the divisor first."};
  }
}

}  // namespace

void Uses::AddCopy(uint32_t lane, const Cause& cause,
                   const MemoryBytes& bytes) {
  if (copied_.empty()) first_copy_ = {cause, lane};
  copied_.push_back(bytes);
}

void Uses::Report(Block& block, const Op& op, DefinedBytes* observed) {
  std::vector<UndefinedLoad> loads;
  while (!used_.empty()) {
    const auto [cause, lane, use] = used_.front();
    loads.clear();
    std::erase_if(used_, [&, first = &cause](const Used& other) {
      const bool alike = other.cause.op == first->op &&
                         other.cause.site == first->site &&
                         other.cause.bytes.buffer == first->bytes.buffer;
      if (alike) loads.push_back({other.cause.bytes, other.cause.site});
      return alike;
    });
    const std::vector notes = {SourceNote(block, op, lane, cause),
                               block.Describe(op, lane, DeedOf(use))};
    if (cause.kind == Cause::Kind::kMemory) {
      observed->OnUse(loads, notes);
      continue;
    }
    Finding finding = FindingOn(cause.kind);
    finding.notes = notes;
    block.Report(cause.op != nullptr ? *cause.op : op, finding);
  }
  if (!copied_.empty() && observed != nullptr) {
    ReportCopies(block, op, *observed);
  }
  copied_.clear();
  uneven_ = has_member_ = false;
}

void Uses::ReportCopies(Block& block, const Op& op, DefinedBytes& observed) {
  const auto& [cause, lane, use] = first_copy_;
  UndefinedCopy copy = {.uneven = uneven_,
                        .has_member = has_member_,
                        .source = SourceNote(block, op, lane, cause),
                        .store = block.Describe(op, lane, DeedOf(use))};
  if (cause.kind == Cause::Kind::kMemory) copy.from = cause.bytes;
  for (auto first = copied_.begin(); first != copied_.end();) {
    copy.buffer = first->buffer;
    const auto end = std::find_if(
        first, copied_.end(),
        [&](const MemoryBytes& bytes) { return bytes.buffer != copy.buffer; });
    copy.bytes = {first, end};
    observed.OnCopy(copy);
    first = end;
  }
}

}  // namespace mgpu::sim::undefined
