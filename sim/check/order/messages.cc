#include "sim/check/order/messages.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim::order {
namespace {

std::string DescribeBytes(const Buffer* buffer, const ByteSet& bytes) {
  const ByteRange first = *bytes.FirstRange();
  const uint64_t rest = bytes.size() - first.size();
  const std::string more = rest == 0 ? "" : Format(" and {} more", rest);
  if (buffer == nullptr) {
    return Format("bytes [{:#x}, {:#x}){} of pageable host memory", first.begin,
                  first.end, more);
  }
  return Format("bytes [{}, {}){} of {}", first.begin, first.end, more,
                buffer->Describe());
}

std::string Noun(const TrackedOperation& operation) {
  return Format("the {}", operation.name);
}

Note NoteOn(const Touch& touch, uint64_t byte) {
  const BufferAccess& access = *touch.access;
  const std::string_view verb = touch.writes() ? "written" : "read";
  if (access.by_host()) {
    return {access.is_inferred
                ? "written by the host, some time before this call"
                : Format("{} by the host", verb),
            access.place};
  }
  const TrackedOperation& operation = *access.operation;
  if (operation.frees) {
    return {.text = "freed",
            .call = operation.call,
            .actor = {.stream = operation.stream}};
  }
  const BufferFootprint::Site* site = access.footprint.SiteOf(touch.use, byte);
  const Actor actor = {.kernel = operation.kernel_name,
                       .stream = operation.stream};
  return {Format("{}{} by {}", verb, IsAtomic(touch.use) ? " atomically" : "",
                 actor.kernel.empty() ? operation.Describe() : "<kernel>"),
          operation.call, site == nullptr ? KernelLocation() : site->location,
          actor};
}

Finding FindingOn(Kind kind, std::string_view preposition, const ByteSet& bytes,
                  std::initializer_list<Touch> touches) {
  const Buffer* const buffer = touches.begin()->access->buffer();
  Finding finding{
      .kind = kind,
      .subject = Format("{} {}", preposition, DescribeBytes(buffer, bytes))};
  if (buffer != nullptr) finding.origin = buffer->origin();
  // A language binding makes all its calls from one place, so the places alone
  // do not tell bugs apart.
  std::vector<std::string> actors;
  for (const Touch& touch : touches) {
    finding.notes.push_back(NoteOn(touch, bytes.Hull().begin));
    if (touch.access->by_host()) continue;
    const TrackedOperation& operation = *touch.access->operation;
    actors.push_back(operation.Describe());
    if (operation.is_kernel()) {
      finding.kernels.push_back(operation.kernel_name);
    }
  }
  std::ranges::sort(actors);
  finding.identity = Join(actors, " ");
  return finding;
}

// `notes` are a kernel's: those of `operation`, or of one before it.
Finding FindingOnUnwritten(const TrackedOperation& operation,
                           const Buffer& buffer, const ByteSet& bytes,
                           const std::vector<Note>& notes) {
  Finding finding = {.kind = Kind::kUninitializedRead,
                     .subject = "of " + DescribeBytes(&buffer, bytes),
                     .origin = buffer.origin(),
                     .notes = notes,
                     .identity = operation.Describe()};
  if (!notes.empty()) finding.kernels = {notes.front().actor.kernel};
  if (operation.is_kernel()) {
    finding.notes.front().actor.stream = operation.stream;
  } else {
    finding.notes.push_back({.text = "read by " + operation.Describe(),
                             .call = operation.call,
                             .actor = {.stream = operation.stream}});
  }
  return finding;
}

std::string AdviceForHost(const Touch& work, const Touch& host) {
  const TrackedOperation& operation = *work.access->operation;
  return Format(
      "The host has not waited for {}. Synchronize {}, or an event recorded on "
      "it afterwards, before the {}.",
      Noun(operation), DescribeStream(operation.stream),
      host.writes() ? "write" : "read");
}

std::string AdviceForOperations(const Touch& first, const Touch& second) {
  const TrackedOperation& early = *first.access->operation;
  const TrackedOperation& late = *second.access->operation;
  const std::string source = DescribeStream(early.stream);
  const std::string target = DescribeStream(late.stream);
  const bool waited_too_soon = late.latest_wait &&
                               late.latest_wait->stream == early.stream &&
                               late.latest_wait->last < early.id;
  std::string advice =
      waited_too_soon
          ? Format(
                "Nothing orders them: {} waits for an event of {} that was "
                "recorded before {}.",
                target, source, Noun(early))
          : "Nothing orders them.";
  if (!waited_too_soon && std::min(early.stream, late.stream) <= 0) {
    advice += " Under this profile a null stream is a stream like any other.";
  }
  if (late.frees) {
    advice += " Under the strict profile a free waits only for its own stream.";
  }
  advice += Format(" Record an event on {} after {} and make {} wait for it.",
                   source, Noun(early), target);
  if ((IsAtomic(first.use) || IsAtomic(second.use)) && early.is_kernel() &&
      late.is_kernel()) {
    advice += " Or, if they are meant to overlap, make both accesses atomic.";
  }
  return advice;
}

constexpr std::string_view kNarrowRelease =
    "The kernel releases its flag with a scope that ends at its own device. "
    "Put a fence of system scope (__threadfence_system, llvm.fence) before the "
    "write of "
    "the flag, or make that write a release of system scope.";

// Empty unless a flag seems meant to order the two.
std::string AdviceForRelease(const BufferAccess& writer,
                             const BufferAccess& reader) {
  if (writer.by_host()) return "";
  if (reader.by_host() && writer.operation->fenced_host_out) {
    return Format(" {}", kNarrowRelease);
  }
  if (!writer.operation->signals_unreleased ||
      (!reader.by_host() && !reader.operation->polls)) {
    return "";
  }
  const bool near =
      !reader.by_host() && reader.operation->device == writer.operation->device;
  return Format(
      " If a flag is meant to order them, put a fence ({}, llvm.fence) before "
      "the kernel's "
      "write of the flag, or make that write a release.",
      near ? "__threadfence" : "__threadfence_system");
}

// The wait that the advice asks for would never end.
std::string AdviceForFlag(const Touch& first, const Touch& second) {
  const bool by_host = second.access->by_host();
  return Format(
      " But not if {} is held up by a flag that {} sets only then or later: "
      "that would deadlock. In that case {}.",
      Noun(*first.access->operation),
      by_host ? "the host" : DescribeStream(second.access->operation->stream),
      by_host ? "make this access before setting the flag, or after a later "
                "wait"
              : "set the flag from a kernel, with a fence and then an atomic "
                "or volatile store, and touch these bytes only after reading "
                "it");
}

}  // namespace

Finding RaceFinding(const Touch& first, const Touch& second, bool may_spin) {
  Finding finding =
      FindingOn(Kind::kRace, "on", first.bytes().Intersection(second.bytes()),
                {first, second});
  finding.advice = second.access->by_host()
                       ? AdviceForHost(first, second)
                       : AdviceForOperations(first, second);
  finding.advice += AdviceForRelease(*first.access, *second.access) +
                    AdviceForRelease(*second.access, *first.access);
  if (may_spin) finding.advice += AdviceForFlag(first, second);
  if (first.access->buffer() == nullptr) {
    finding.advice +=
        " Under the strict profile a copy uses pageable memory in its turn, "
        "not during the call.";
  }
  return finding;
}

Finding ThreadFreeFinding(const Touch& use) {
  Finding finding = FindingOn(Kind::kRace, "on", use.bytes(), {use});
  finding.notes.push_back({"freed", CurrentCall()});
  finding.advice =
      "Another host thread or task uses the buffer, and only luck put that use "
      "first. Join that thread, or await that task, before freeing the buffer.";
  return finding;
}

Finding ThreadRaceFinding(const Touch& first, const Touch& second) {
  Finding finding =
      FindingOn(Kind::kRace, "on", first.bytes().Intersection(second.bytes()),
                {first, second});
  if (first.access->by_host()) {
    finding.advice = Format(
        "Another host thread or task queued {}, and only luck put the host's "
        "access first. Make that task depend on this one, or pass a lock or a "
        "signal between the threads after the access.",
        Noun(*second.access->operation));
    return finding;
  }
  const TrackedOperation& early = *first.access->operation;
  finding.advice =
      !second.access->by_host() &&
              early.stream == second.access->operation->stream
          ? "Two host threads or tasks queue these on one stream, and nothing "
            "decides which call comes first. Give each its own buffer, or hold "
            "a lock across all the calls that belong together."
          : Format(
                "Another host thread or task queued {}, and only luck had it "
                "end first. Make the second task depend on the first, or pass "
                "a lock or a signal between the threads, after the wait or the "
                "event's record that covers it.",
                Noun(early));
  return finding;
}

Finding DeviceScopeFinding(const Touch& first, const Touch& second,
                           const ByteSet& bytes) {
  Finding finding = FindingOn(Kind::kRace, "on", bytes, {first, second});
  finding.advice =
      "The kernels run on different devices, and accesses are atomic only if "
      "the scope of each includes the other's thread. Give both system scope "
      "(.sys, atomicAdd_system).";
  return finding;
}

Finding NarrowReleaseFinding(const Touch& first, const Touch& second) {
  Finding finding =
      FindingOn(Kind::kRace, "on", first.bytes().Intersection(second.bytes()),
                {first, second});
  finding.advice = kNarrowRelease;
  return finding;
}

Finding MissingAcquireFinding(const Touch& first, const Touch& second,
                              bool needs_system_scope) {
  Finding finding =
      FindingOn(Kind::kRace, "on", first.bytes().Intersection(second.bytes()),
                {first, second});
  finding.advice = Format(
      "Only a flag orders them, and the kernel that reads it has no acquire of "
      "{} scope. Put a fence ({}, llvm.fence) after the read of the flag, or "
      "make that "
      "read an acquire of this scope.",
      needs_system_scope ? "system" : "device",
      needs_system_scope ? "__threadfence_system" : "__threadfence");
  return finding;
}

Finding OtherDeviceFinding(const Touch& touch) {
  Finding finding =
      FindingOn(Kind::kInvalidArgument, "for", touch.bytes(), {touch});
  const int device = touch.access->operation->device;
  finding.severity = Severity::kWarning;
  finding.summary =
      Format("the buffer is on device {}, and the kernel runs on device {}",
             touch.access->buffer()->device(), device);
  finding.advice = Format(
      "That faults unless peer access is enabled, which mgpu's calls never do. "
      "Copy the data to a buffer of device {}, or use host-shared memory.",
      device);
  return finding;
}

Finding EarlyReadFinding(const Touch& download, const Touch& host) {
  Finding finding =
      FindingOn(Kind::kRace, "on", host.bytes(), {download, host});
  finding.severity = Severity::kWarning;
  finding.advice = AdviceForHost(download, host) +
                   " Drivers often finish a copy to pageable memory during the "
                   "call, but none promises to.";
  return finding;
}

Finding UnawaitedWorkFinding(const Touch& touch) {
  Finding finding =
      FindingOn(Kind::kUnawaitedWork, "on", touch.bytes(), {touch});
  const TrackedOperation& operation = *touch.access->operation;
  finding.advice = Format(
      "The process ends, and the host never waited for {}. Synchronize {} "
      "first; destroying a stream does not wait for it.",
      Noun(operation), DescribeStream(operation.stream));
  return finding;
}

Finding UnwrittenUseFinding(const TrackedOperation& operation,
                            const Buffer& buffer, const ByteSet& bytes,
                            const std::vector<Note>& notes) {
  Finding finding = FindingOnUnwritten(operation, buffer, bytes, notes);
  finding.advice =
      "Nothing wrote these bytes. Fill or copy to them first, or check the "
      "grid and the bounds of the kernel that should have written them.";
  return finding;
}

Finding UnwrittenResultFinding(const TrackedOperation& operation,
                               const Buffer& buffer, const ByteSet& bytes,
                               const std::vector<Note>& stored) {
  Finding finding = FindingOnUnwritten(operation, buffer, bytes, stored);
  if (stored.empty()) {
    finding.severity = Severity::kWarning;
    finding.advice =
        "Nothing wrote these bytes, so the host gets arbitrary values for "
        "them. That is harmless only if it never looks at them.";
  } else {
    finding.advice =
        "A kernel copied these bytes from where nothing had written, and the "
        "host gets them as a result. Write them at their source first.";
  }
  return finding;
}

Finding UnwrittenHostReadFinding(const TrackedOperation& copy,
                                 const Buffer& buffer, const ByteSet& bytes,
                                 const std::vector<Note>& stored) {
  return stored.empty() ? UnwrittenUseFinding(copy, buffer, bytes, {})
                        : UnwrittenResultFinding(copy, buffer, bytes, stored);
}

}  // namespace mgpu::sim::order
