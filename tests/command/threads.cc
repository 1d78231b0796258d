// An instrumented program in which one thread fills a buffer and waits for
// that, and another then reads it. The argument names how the second learns of
// the first. Whatever it is, the calls come in the same order.

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

#include "mgpu/mgpu.h"

namespace {

void* buffer;
MgpuStream first_stream;
MgpuStream second_stream;

// A gate that the hooks cannot see, which stands for luck.
int gate;
__attribute__((no_sanitize("thread"), noinline)) void OpenGate() {
  __atomic_store_n(&gate, 1, __ATOMIC_SEQ_CST);
}
__attribute__((no_sanitize("thread"), noinline)) void PassGate() {
  while (__atomic_load_n(&gate, __ATOMIC_SEQ_CST) == 0) sched_yield();
}

void Fill() { mgpuMemset32(buffer, 7, 4, first_stream); }
void Wait() { mgpuStreamSynchronize(first_stream); }
void Write() {
  Fill();
  Wait();
}

void Load() {
  if (*static_cast<uint32_t*>(buffer) != 7) _exit(1);
}

void Read() {
  uint32_t words[4];
  mgpuMemcpy(words, buffer, sizeof words, second_stream);
  mgpuStreamSynchronize(second_stream);
}

// Runs `first` on a new thread, and then `second` and the read on this one.
void InTurn(const std::function<void()>& first,
            const std::function<void()>& second) {
  std::thread other([&] {
    first();
    OpenGate();
  });
  PassGate();
  second();
  Read();
  other.join();
}

std::mutex mutex;
std::shared_mutex shared_mutex;
std::condition_variable changed;
std::once_flag once;
std::atomic<bool> flag;
std::promise<void> promise;
sem_t semaphore;
MgpuEvent event;

void WriteOnce() { [[maybe_unused]] static const bool done = (Write(), true); }

const std::map<std::string, std::function<void()>> kWays = {
    {"nothing", [] { InTurn(Write, [] {}); }},
    {"nothing_on_one_stream",
     [] {
       second_stream = first_stream;
       InTurn(Write, [] {});
     }},
    {"nothing_before_load",
     [] {
       buffer = mgpuMemAlloc(16, first_stream, true);
       InTurn(Write, Load);
     }},
    {"join_before_load",
     [] {
       buffer = mgpuMemAlloc(16, first_stream, true);
       std::thread(Write).join();
       Load();
     }},
    {"flag_before_wait",
     [] {
       InTurn(
           [] {
             Fill();
             flag = true;
             Wait();
           },
           [] { flag.load(); });
     }},
    {"flag_on_one_stream",
     [] {
       second_stream = first_stream;
       InTurn(
           [] {
             Fill();
             flag = true;
           },
           [] { flag.load(); });
     }},
    {"flag",
     [] {
       InTurn(
           [] {
             Write();
             flag = true;
           },
           [] { flag.load(); });
     }},
    {"start",
     [] {
       InTurn([] {}, Write);
       std::thread(Read).join();
     }},
    {"join",
     [] {
       std::thread(Write).join();
       Read();
     }},
    {"mutex",
     [] {
       InTurn(
           [] {
             const std::lock_guard lock(mutex);
             Write();
           },
           [] { const std::lock_guard lock(mutex); });
     }},
    {"shared_mutex",
     [] {
       InTurn(
           [] {
             const std::lock_guard lock(shared_mutex);
             Write();
           },
           [] { const std::shared_lock lock(shared_mutex); });
     }},
    {"condition",
     [] {
       bool is_ready = false;
       std::unique_lock lock(mutex);
       std::thread other([&] {
         const std::lock_guard held(mutex);
         Write();
         is_ready = true;
         changed.notify_one();
       });
       changed.wait(lock, [&] { return is_ready; });
       Read();
       other.join();
     }},
    {"once",
     [] {
       InTurn([] { std::call_once(once, Write); },
              [] { std::call_once(once, Write); });
     }},
    {"static", [] { InTurn(WriteOnce, WriteOnce); }},
    {"future",
     [] {
       const auto future = promise.get_future();
       InTurn(
           [] {
             Write();
             promise.set_value();
           },
           [&] { future.wait(); });
     }},
    {"semaphore",
     [] {
       sem_init(&semaphore, 0, 0);
       InTurn(
           [] {
             Write();
             sem_post(&semaphore);
           },
           [] { sem_wait(&semaphore); });
     }},
    {"event",
     [] {
       event = mgpuEventCreate();
       InTurn(
           [] {
             Write();
             mgpuEventRecord(event, first_stream);
           },
           [] { mgpuStreamWaitEvent(second_stream, event); });
     }},
#ifdef WITH_PIPE
    {"pipe",
     [] {
       int ends[2];
       char byte = 0;
       if (pipe(ends) != 0) _exit(1);
       InTurn(
           [&] {
             Write();
             if (write(ends[1], "x", 1) != 1) _exit(1);
           },
           [&] {
             if (read(ends[0], &byte, 1) != 1) _exit(1);
           });
     }},
#endif
};

}  // namespace

int main(int /*argc*/, char** argv) {
  first_stream = mgpuStreamCreate();
  second_stream = mgpuStreamCreate();
  buffer = mgpuMemAlloc(16, first_stream, false);
  kWays.at(argv[1])();
}
