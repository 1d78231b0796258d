#include "runtime/report/boundary.h"

#include <array>
#include <csignal>
#include <cstdio>
#include <exception>
#include <memory>
#include <new>
#include <tuple>
#include <utility>

#include "runtime/kind.h"
#include "runtime/report/output.h"

namespace mgpu {
namespace {

// Valid while the caller's `catch` block lasts.
const char* DescribeException() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "the host has no memory left";
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception of unknown type was thrown";
  }
}

}  // namespace

void EndAfterException(const char* where) {
  if (std::current_exception() == nullptr) throw;
  std::array<char, 512> line = {};
  std::snprintf(line.data(), line.size(),
                "mgpu: error: %.80s cannot go on: %.400s\n", where,
                DescribeException());
  PrintToStderr(line.data());
  FlushAndExit(kExitFinding);
}

std::optional<pthread_t> StartOwnThread(const char* name,
                                        std::function<void()> run) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // Faults cannot be blocked.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigdelset(&blocked, fault);
  }
  using Job = std::pair<const char*, std::function<void()>>;
  auto job = std::make_unique<Job>(name, std::move(run));
  const auto start = [](void* argument) -> void* {
    const std::unique_ptr<Job> own(static_cast<Job*>(argument));
    pthread_setname_np(pthread_self(), own->first);
    AtBoundary(own->first, own->second);
    return nullptr;
  };
  pthread_t thread;
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const int error = pthread_create(&thread, nullptr, start, job.get());
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) return std::nullopt;
  std::ignore = job.release();
  return thread;
}

}  // namespace mgpu
