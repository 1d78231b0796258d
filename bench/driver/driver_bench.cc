// What the CUDA backend costs the host, beside a plain wrapper of the driver.
// Usage: driver_bench LIBPLAIN LIBMGPU [PART OF A ROW'S NAME]. It needs an
// sm_90 GPU.

#include <alloca.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "tools/abi/abi.h"

namespace mgpu::bench {
namespace {

// A row gets at least so many rounds, and so much time.
constexpr size_t kMinRounds = 75;
constexpr std::chrono::seconds kMinTime(1);
constexpr size_t kLarge = size_t{4} << 20;
constexpr size_t kPage = 4096;

std::string EmptyKernel(const std::string& declarations = "") {
  return ".version 8.0\n.target sm_90\n.address_size 64\n" + declarations +
         "\n.visible .entry empty() { ret; }\n";
}

// One of the two libraries, and what its measurements work on.
struct Runtime : tools::Abi {
  void Launch(MgpuFunction function, MgpuStream on, int32_t smem = 0) const {
    LaunchKernel(function, 1, 1, 1, 1, 1, 1, smem, on, nullptr, nullptr, 0);
  }

  void LaunchSequence(MgpuModule from) const {
    MgpuFunction function = ModuleGetFunction(from, "empty");
    MgpuStream fresh = StreamCreate();
    Launch(function, fresh);
    StreamSynchronize(fresh);
    StreamDestroy(fresh);
  }
};

// Handles are the driver's own, so both libraries work on the same ones. They
// are mgpu's, which it checks as it would a program's.
struct Fixture {
  const Runtime& maker;
  std::string ptx = EmptyKernel();
  MgpuModule module = maker.ModuleLoadJIT(ptx.c_str(), 2);
  MgpuFunction kernel = maker.ModuleGetFunction(module, "empty");
  MgpuStream stream = maker.StreamCreate();
  MgpuStream other = maker.StreamCreate();
  MgpuEvent event = maker.EventCreate();
  char* device = static_cast<char*>(maker.MemAlloc(kPage, nullptr, 0));
};

// Microseconds for each of `count` calls of `call(index)`.
template <typename Call>
double Time(int count, Call call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) call(i);
  const std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / count;
}

using Times = std::vector<double>;

// Where the stack lies in its page moves a driver call by some nanoseconds, for
// or against either library. So each round runs at another depth.
Times AtDepth(size_t round, const std::function<Times()>& measure) {
  auto* padding = static_cast<volatile char*>(alloca(1 + round * 272 % kPage));
  *padding = 0;
  return measure();
}

class Comparison {
 public:
  Comparison(const Runtime& plain, const Runtime& mgpu, const char* wanted)
      : runtimes_{&plain, &mgpu}, fixture_{mgpu}, wanted_(wanted) {}

  const Fixture& fixture() const { return fixture_; }

  // Prints a row for each time that `measure` gives: the medians of rounds in
  // which the two libraries take turns to go first. The machine's speed drifts
  // by more than they differ, so the ratio is taken within each round.
  void Rows(const std::vector<std::string>& names,
            const std::function<Times(const Runtime&)>& measure) const {
    if (std::ranges::none_of(names, [&](const std::string& name) {
          return name.find(wanted_) != std::string::npos;
        })) {
      return;
    }
    std::vector<Round> rounds;
    const auto end = std::chrono::steady_clock::now() + kMinTime;
    while (rounds.size() < kMinRounds ||
           std::chrono::steady_clock::now() < end) {
      Round& round = rounds.emplace_back();
      for (size_t turn = 0; turn < 2; ++turn) {
        const size_t side = (turn + rounds.size()) % 2;
        round[side] =
            AtDepth(rounds.size(), [&] { return measure(*runtimes_[side]); });
        runtimes_[0]->StreamSynchronize(fixture_.stream);
        runtimes_[0]->StreamSynchronize(fixture_.other);
      }
    }
    for (size_t row = 0; row < names.size(); ++row) {
      std::printf("| %-60s | %8.3f | %8.3f | %7.2f |\n", names[row].c_str(),
                  Median(rounds, [&](const Round& r) { return r[0][row]; }),
                  Median(rounds, [&](const Round& r) { return r[1][row]; }),
                  Median(rounds, [&](const Round& r) {
                    return r[0][row] / r[1][row];
                  }));
    }
    std::fflush(stdout);
  }

  template <typename Call>
  void Row(const std::string& name, int count, Call call) const {
    Rows({name}, [&](const Runtime& r) {
      return Times{Time(count, [&](int) { call(r); })};
    });
  }

  // Times `count` calls of `make(r, index)`, then as many of `release`.
  template <typename Make, typename Release>
  void Pair(const std::vector<std::string>& names, int count, Make make,
            Release release) const {
    Rows(names, [&](const Runtime& r) {
      std::vector<decltype(make(r, 0))> made(count);
      const double making = Time(count, [&](int i) { made[i] = make(r, i); });
      return Times{making, Time(count, [&](int i) { release(r, made[i]); })};
    });
  }

 private:
  using Round = std::array<Times, 2>;

  static double Median(const std::vector<Round>& rounds,
                       const std::function<double(const Round&)>& figure) {
    std::vector<double> figures(rounds.size());
    std::ranges::transform(rounds, figures.begin(), figure);
    std::ranges::sort(figures);
    return figures[figures.size() / 2];
  }

  std::array<const Runtime*, 2> runtimes_;
  Fixture fixture_;
  const char* wanted_;
};

void Sequences(const Comparison& c) {
  const Fixture& f = c.fixture();
  const auto with_module = [](const Runtime& r, const std::string& ptx) {
    return Time(20, [&](int) {
      MgpuModule module = r.ModuleLoadJIT(ptx.c_str(), 2);
      r.LaunchSequence(module);
      r.ModuleUnload(module);
    });
  };
  const auto bound = [&](const Runtime& r) {
    return Time(20, [&](int) {
      r.Launch(f.kernel, f.stream);
      r.StreamSynchronize(f.stream);
    });
  };
  const std::string with_global =
      EmptyKernel(".visible .global .u32 counter = 1;");
  c.Rows({"look-up, create, launch, synchronize, destroy",
          "the same inside a module's load and unload",
          "the same, with a global to reset",
          "bound of the first: launch and synchronize, on a kept stream"},
         [&](const Runtime& r) {
           return Times{Time(20, [&](int) { r.LaunchSequence(f.module); }),
                        with_module(r, f.ptx), with_module(r, with_global),
                        bound(r)};
         });
  c.Row("allocate and free 4 MiB", 20, [](const Runtime& r) {
    r.MemFree(r.MemAlloc(kLarge, nullptr, 0), nullptr);
  });
  c.Row("fork: create, record, wait for and destroy an event", 100,
        [&](const Runtime& r) {
          MgpuEvent event = r.EventCreate();
          r.EventRecord(event, f.stream);
          r.StreamWaitEvent(f.other, event);
          r.EventDestroy(event);
        });
}

void QueueingCalls(const Comparison& c) {
  const Fixture& f = c.fixture();
  c.Row("ModuleGetFunction", 2000,
        [&](const Runtime& r) { r.ModuleGetFunction(f.module, "empty"); });
  c.Row("LaunchKernel", 200,
        [&](const Runtime& r) { r.Launch(f.kernel, f.stream); });
  c.Row("LaunchKernel, 64 KiB of shared memory", 200,
        [&](const Runtime& r) { r.Launch(f.kernel, f.stream, 64 << 10); });
  c.Row("LaunchClusterKernel", 200, [&](const Runtime& r) {
    r.LaunchClusterKernel(f.kernel, 2, 1, 1, 2, 1, 1, 1, 1, 1, 0, f.stream,
                          nullptr, nullptr, 0);
  });
  c.Row("Memcpy", 200, [&](const Runtime& r) {
    r.Memcpy(f.device, f.device + 256, 256, f.stream);
  });
  c.Row("Memset32", 200,
        [&](const Runtime& r) { r.Memset32(f.device, 1, 64, f.stream); });
  c.Row("Memset16", 200,
        [&](const Runtime& r) { r.Memset16(f.device, 1, 64, f.stream); });
  c.Row("EventRecord", 2000,
        [&](const Runtime& r) { r.EventRecord(f.event, f.stream); });
  c.Row("StreamWaitEvent", 2000,
        [&](const Runtime& r) { r.StreamWaitEvent(f.other, f.event); });
  c.Row("EventSynchronize, complete", 2000,
        [&](const Runtime& r) { r.EventSynchronize(f.event); });
  c.Row("StreamSynchronize, idle", 500,
        [&](const Runtime& r) { r.StreamSynchronize(f.stream); });
  c.Row("SetDefaultDevice", 2000,
        [](const Runtime& r) { r.SetDefaultDevice(0); });
}

// What is pooled comes twice: within what its pool holds, and far beyond.
void MakingAndReleasingCalls(const Comparison& c) {
  const auto names = [](const std::string& make, const std::string& release,
                        const std::string& detail) {
    return std::vector{make + ", " + detail, release + ", " + detail};
  };
  for (const int count : {16, 512}) {
    c.Pair(
        names("StreamCreate", "StreamDestroy", std::to_string(count) + " live"),
        count, [](const Runtime& r, int) { return r.StreamCreate(); },
        [](const Runtime& r, MgpuStream stream) { r.StreamDestroy(stream); });
  }
  for (const int count : {64, 4096}) {
    c.Pair(
        names("EventCreate", "EventDestroy", std::to_string(count) + " live"),
        count, [](const Runtime& r, int) { return r.EventCreate(); },
        [](const Runtime& r, MgpuEvent event) { r.EventDestroy(event); });
  }

  const auto free = [](const Runtime& r, void* memory) {
    r.MemFree(memory, nullptr);
  };
  for (const size_t bytes : {size_t{256}, kLarge}) {
    const std::string size = bytes == kLarge ? "4 MiB" : "256 B";
    c.Pair(
        names("MemAlloc", "MemFree", size), 8,
        [&](const Runtime& r, int) { return r.MemAlloc(bytes, nullptr, 0); },
        free);
  }
  c.Pair(
      names("MemAlloc", "MemFree", "host-shared"), 8,
      [](const Runtime& r, int) { return r.MemAlloc(kPage, nullptr, 1); },
      free);

  alignas(kPage) static std::array<std::array<char, kPage>, 8> pages;
  c.Pair(
      names("MemHostRegister", "MemHostUnregister", "a page"), pages.size(),
      [](const Runtime& r, int i) {
        r.MemHostRegister(pages[i].data(), kPage);
        return pages[i].data();
      },
      [](const Runtime& r, char* page) { r.MemHostUnregister(page); });

  const auto unload = [](const Runtime& r, MgpuModule module) {
    r.ModuleUnload(module);
  };
  const std::string& ptx = c.fixture().ptx;
  c.Pair(
      names("ModuleLoad", "ModuleUnload", "8 live"), 8,
      [&](const Runtime& r, int) {
        return r.ModuleLoad(ptx.c_str(), ptx.size());
      },
      unload);
  c.Pair(
      names("ModuleLoadJIT", "ModuleUnload", "2048 live"), 2048,
      [&](const Runtime& r, int) { return r.ModuleLoadJIT(ptx.c_str(), 2); },
      unload);
}

[[noreturn]] void Stop(const std::string& reason) {
  std::fprintf(stderr, "driver_bench: %s\n", reason.c_str());
  std::exit(1);
}

Runtime Open(const char* path) {
  const auto abi = tools::Abi::Load(path);
  if (!abi) Stop(abi.error().message);
  return {*abi};
}

}  // namespace
}  // namespace mgpu::bench

int main(int argc, char** argv) {
  namespace bench = mgpu::bench;
  if (argc != 3 && argc != 4) {
    std::fputs("usage: driver_bench LIBPLAIN LIBMGPU [ROWS]\n", stderr);
    return 2;
  }
  setenv("MGPU_BACKEND", "cuda", /*overwrite=*/1);
  setenv("MGPU_CHECK", "error", /*overwrite=*/1);
  // The plain wrapper finds the driver among the global symbols.
  if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) == nullptr) {
    bench::Stop(dlerror());
  }
  const bench::Runtime plain = bench::Open(argv[1]);
  const bench::Runtime mgpu = bench::Open(argv[2]);
  const bench::Comparison comparison(plain, mgpu, argc == 4 ? argv[3] : "");
  std::puts(
      "| | plain (µs) | mgpu (µs) | speed-up |\n| --- | --: | --: | --: |");
  bench::Sequences(comparison);
  bench::QueueingCalls(comparison);
  bench::MakingAndReleasingCalls(comparison);
}
