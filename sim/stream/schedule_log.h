// What one run tells `mgpu explore` about its schedule.

#ifndef MGPU_SIM_STREAM_SCHEDULE_LOG_H_
#define MGPU_SIM_STREAM_SCHEDULE_LOG_H_

#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"
#include "sim/stream/plan.h"
#include "support/descriptor.h"

namespace mgpu::sim {

// Appends each record as it comes, so the file is whole after a crash. Several
// processes may share it. Thread-safe.
class ScheduleLog {
 public:
  static Result<std::unique_ptr<ScheduleLog>> Open(const std::string& path);
  explicit ScheduleLog(Descriptor file);
  ~ScheduleLog();
  ScheduleLog(const ScheduleLog&) = delete;
  ScheduleLog& operator=(const ScheduleLog&) = delete;

  void Delayed(uint64_t operation, uint32_t delay) const;
  void Named(uint64_t operation, std::string_view name) const;
  // `had_choice`: another operation, or the host, could have gone instead.
  void Started(uint64_t operation, bool had_choice) const;
  // The clock, or the order of host threads, had a say in the run.
  void Unrepeatable() const;
  // For kernels to print to. Each write is a record, so that what they print
  // can be compared whatever its order.
  std::FILE* kernel_output() const { return kernel_output_; }

 private:
  void Write(char tag, uint64_t first = 0, uint64_t second = 0,
             std::string_view text = "") const;

  const Descriptor file_;
  std::FILE* kernel_output_;
};

struct ScheduleRecord {
  struct Start {
    uint64_t operation = 0;
    bool had_choice = false;
  };

  // Reads a log's contents, as far as they are whole.
  static ScheduleRecord Parse(std::string_view log);

  int processes = 0;  // That used the simulator.
  bool repeatable = true;
  Plan::Delays delays;
  std::map<uint64_t, std::string> names;
  std::vector<Start> starts;
  std::vector<std::string> printed;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_SCHEDULE_LOG_H_
