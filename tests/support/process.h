// Runs a piece of a test as a program of its own, since libmgpu.so reads its
// settings once and may end the process.

#ifndef MGPU_TESTS_SUPPORT_PROCESS_H_
#define MGPU_TESTS_SUPPORT_PROCESS_H_

#include <array>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace mgpu::sim::test {

inline constexpr std::array kSchedules = {"eager", "lazy", "random"};

// Such as "race" for an error, and "warning: leak".
using Findings = std::vector<std::string>;

struct Settings {
  std::string schedule = "eager";
  std::string profile = "cuda";
  std::string check = "warn";
  int seed = 0;
  bool leaks = false;
  bool instrumented = false;
  std::string suppressions;  // The text of the file.
};

struct Outcome {
  int exit_code = 0;   // 128 plus the signal, if one ended it.
  std::string output;  // Of stderr.
  Findings findings;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// The calling process must not have used libmgpu.so. A program that hangs is
// ended by SIGALRM.
Outcome RunProgram(const Settings& settings,
                   const std::function<void()>& program);

// For the program: ends it with exit code 1 unless `condition` holds.
void Require(bool condition);

// Expects exactly `findings`, and a normal end, under every schedule.
void ExpectFindings(const Findings& findings,
                    const std::function<void()>& program,
                    Settings settings = {});

}  // namespace mgpu::sim::test

#endif  // MGPU_TESTS_SUPPORT_PROCESS_H_
