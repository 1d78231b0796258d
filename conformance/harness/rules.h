// What the suite's tests are named after. docs/reference/ordering.md has the
// full text.

#ifndef MGPU_CONFORMANCE_HARNESS_RULES_H_
#define MGPU_CONFORMANCE_HARNESS_RULES_H_

#include <array>
#include <string_view>

namespace mgpu::conformance {

struct Rule {
  std::string_view name;
  std::string_view summary;
};

inline constexpr auto kRules = std::to_array<Rule>({
    {"S1", "A stream runs its work in order"},
    {"S2", "The host's past is before what it queues"},
    {"S3", "StreamSynchronize waits for all of the work"},
    {"S4", "Streams are not ordered with each other"},
    {"S5", "StreamDestroy cancels and orders nothing"},
    {"E1", "EventRecord captures the work so far"},
    {"E2", "StreamWaitEvent orders later work"},
    {"E3", "EventSynchronize waits for just the event"},
    {"E4", "A second record replaces the first"},
    {"E5", "An event never recorded is complete"},
    {"E6", "A destroy breaks no wait"},
    {"E7", "A complete event stays complete"},
    {"M1", "Work queued before MemFree keeps the memory"},
    {"M2", "Copies happen in their turn"},
    {"M3", "A queued kernel survives ModuleUnload"},
    {"T1", "Calls and handles may cross threads"},
    {"T2", "Threads inherit the main thread's device"},
    {"V1", "Vendor: copies to pageable memory wait"},
    {"V2", "Vendor: copies from pageable memory are staged"},
    {"V3", "Vendor: MemFree and unregistering wait"},
    {"V4", "Vendor: the null stream"},
    {"Abi", "Sizes, fills, memrefs, modules, the null stream"},
    {"Slot", "The slot model's cycles and post actions"},
    {"AsyncRegion", "The calls that gpu-async-region leads to"},
    {"AsyncExecute", "The calls that async.execute leads to"},
    {"Litmus", "Generated programs"},
});

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_RULES_H_
