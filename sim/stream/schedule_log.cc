#include "sim/stream/schedule_log.h"

#include <fcntl.h>

#include <cerrno>
#include <cstring>
#include <tuple>
#include <utility>

#include "runtime/report/output_file.h"
#include "support/file.h"

namespace mgpu::sim {
namespace {

// The file is private to one release on one machine, so a record is just this
// structure, followed by its text.
struct Header {
  uint64_t tag;
  uint64_t first;
  uint64_t second;
  uint64_t text_bytes;
};

constexpr char kProcess = 'p';
constexpr char kDelayed = 'd';
constexpr char kNamed = 'n';
constexpr char kStarted = 's';
constexpr char kUnrepeatable = 'u';
constexpr char kPrinted = 'o';

}  // namespace

Result<std::unique_ptr<ScheduleLog>> ScheduleLog::Open(
    const std::string& path) {
  Descriptor file = OpenOutput(path, O_APPEND);
  if (!file.is_open()) {
    return Fail(Kind::kInvalidArgument, "cannot write the schedule log {}: {}",
                Quote(path), std::strerror(errno));
  }
  return std::make_unique<ScheduleLog>(std::move(file));
}

ScheduleLog::ScheduleLog(Descriptor file) : file_(std::move(file)) {
  const auto print = [](void* log, const char* text, size_t size) -> ssize_t {
    static_cast<ScheduleLog*>(log)->Write(kPrinted, 0, 0, {text, size});
    return size;
  };
  kernel_output_ = fopencookie(this, "w", {.write = print});
  std::setvbuf(kernel_output_, nullptr, _IONBF, 0);
  Write(kProcess);
}

ScheduleLog::~ScheduleLog() { std::fclose(kernel_output_); }

void ScheduleLog::Delayed(uint64_t operation, uint32_t delay) const {
  Write(kDelayed, operation, delay);
}

void ScheduleLog::Named(uint64_t operation, std::string_view name) const {
  Write(kNamed, operation, 0, name);
}

void ScheduleLog::Started(uint64_t operation, bool had_choice) const {
  Write(kStarted, operation, had_choice);
}

void ScheduleLog::Unrepeatable() const { Write(kUnrepeatable); }

void ScheduleLog::Write(char tag, uint64_t first, uint64_t second,
                        std::string_view text) const {
  const Header header{static_cast<uint64_t>(tag), first, second, text.size()};
  std::string record(reinterpret_cast<const char*>(&header), sizeof(header));
  record += text;
  // A full disk must not stop the program.
  std::ignore = WriteAll(file_.get(), record);
}

ScheduleRecord ScheduleRecord::Parse(std::string_view log) {
  ScheduleRecord record;
  Header header;
  while (log.size() >= sizeof(header)) {
    std::memcpy(&header, log.data(), sizeof(header));
    log.remove_prefix(sizeof(header));
    if (header.text_bytes > log.size()) break;
    const std::string_view text = log.substr(0, header.text_bytes);
    log.remove_prefix(text.size());
    switch (header.tag) {
      case kProcess:
        ++record.processes;
        break;
      case kDelayed:
        record.delays[header.first] = header.second;
        break;
      case kNamed:
        record.names[header.first] = text;
        break;
      case kStarted:
        record.starts.push_back({header.first, header.second != 0});
        break;
      case kPrinted:
        record.printed.emplace_back(text);
        break;
      default:
        record.repeatable = false;
    }
  }
  return record;
}

}  // namespace mgpu::sim
