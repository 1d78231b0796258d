// An instrumented program in which one thread fills a buffer and waits for
// that, and another then reads it. The argument names how the second learns of
// the first. Whatever it is, the calls come in the same order.

#include <semaphore.h>
#include <sys/resource.h>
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

// A gate that mgpu takes for no signal, which stands for luck.
constexpr rlim_t kOpen = 123;
rlimit Gate() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit;
}
void OpenGate() {
  const rlimit open = {kOpen, Gate().rlim_max};
  setrlimit(RLIMIT_NOFILE, &open);
}
void PassGate() {
  while (Gate().rlim_cur != kOpen) sched_yield();
}

// A flag that the hooks see only as plain accesses, or not at all.
volatile int word;
#if defined(WITH_ASSEMBLY)
void Signal() { asm volatile("lock incl %0" : "+m"(word)::"memory"); }
#elif defined(WITH_UNINSTRUMENTED)
__attribute__((no_sanitize("thread"), noinline)) void Signal() { word = 1; }
#else
void Signal() { word = 1; }
#endif

void Fill() { mgpuMemset32(buffer, 7, 4, first_stream); }
void Wait() { mgpuStreamSynchronize(first_stream); }
void Write() {
  Fill();
  Wait();
}

void Load() {
  if (*static_cast<uint32_t*>(buffer) != 7) _exit(1);
}

void Store() {
  for (int i = 0; i < 4; ++i) static_cast<uint32_t*>(buffer)[i] = 7;
}

void Read() {
  uint32_t words[4];
  mgpuMemcpy(words, buffer, sizeof words, second_stream);
  mgpuStreamSynchronize(second_stream);
}

void Count(MgpuStream stream, void* counter) {
  static const MgpuFunction count =
      mgpuModuleGetFunction(mgpuModuleLoadJIT(const_cast<char*>(R"(
        .version 8.0 .target sm_80 .address_size 64
        .entry count(.param .u64 counter) {
          .reg .b64 %at; ld.param.u64 %at, [counter];
          red.global.add.u32 [%at], 1;
        })"),
                                              2),
                            "count");
  void* params[] = {&counter};
  mgpuLaunchKernel(count, 1, 1, 1, 1, 1, 1, 0, stream, params, nullptr, 1);
  mgpuStreamSynchronize(stream);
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
    {"nothing_after_counting",
     [] {
       Write();
       InTurn([] { Count(first_stream, buffer); }, [] {});
     }},
    {"nothing_but_a_counter",
     [] {
       void* const counter = mgpuMemAlloc(4, second_stream, false);
       mgpuMemset32(counter, 0, 1, second_stream);
       InTurn(Write, [&] { Count(second_stream, counter); });
     }},
    {"word_before_wait",
     [] {
       InTurn(
           [] {
             Fill();
             Signal();
             Wait();
           },
           [] {
             while (word == 0) {
             }
           });
     }},
    {"word",
     [] {
       std::thread other([] {
         Write();
         Signal();
       });
       while (word == 0) {
       }
       Read();
       other.join();
     }},
    {"nothing_for_long",
     [] {
       void* const other = mgpuMemAlloc(4, second_stream, false);
       InTurn(Write, [&] {
         for (int i = 0; i < 1100; ++i)
           mgpuMemset32(other, 0, 1, second_stream);
       });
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
             Fill();
             mgpuEventRecord(event, first_stream);
             flag = true;
           },
           [] {
             flag.load();
             mgpuStreamWaitEvent(second_stream, event);
           });
     }},
    {"event_alone",
     [] {
       event = mgpuEventCreate();
       InTurn(
           [] {
             Fill();
             mgpuEventRecord(event, first_stream);
           },
           [] { mgpuStreamWaitEvent(second_stream, event); });
     }},
    {"nothing_before_free",
     [] {
       void* const freed = mgpuMemAlloc(16, first_stream, false);
       Write();
       InTurn(
           [&] {
             mgpuMemset32(freed, 0, 4, first_stream);
             Wait();
           },
           [&] { mgpuMemFree(freed, second_stream); });
     }},
    {"nothing_after_store",
     [] {
       buffer = mgpuMemAlloc(16, first_stream, true);
       InTurn(Store, [] {});
     }},
    {"join_after_store",
     [] {
       buffer = mgpuMemAlloc(16, first_stream, true);
       std::thread(Store).join();
       Read();
     }},
    {"fill_and_update_on_one_stream",
     [] {
       second_stream = first_stream;
       InTurn(Write, [] {
         Count(first_stream, buffer);
         _exit(0);
       });
     }},
    {"updates_on_one_stream",
     [] {
       Write();
       std::thread other(Count, first_stream, buffer);
       Count(first_stream, buffer);
       other.join();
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
