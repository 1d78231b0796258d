#include "tests/support/gpu.h"

#include <algorithm>
#include <array>
#include <list>
#include <string>
#include <vector>

namespace mgpu::sim::test {
namespace {

struct Kernel {
  const char* name;
  const char* body;  // Its arguments are in %a, %b and %c.
};

constexpr std::array kKernels = {
    Kernel{"empty", ""},
    Kernel{"step", R"(
      mul.wide.u32 %at, %i, 4; mul.lo.u64 %at, %at, %c;
      add.u64 %a, %a, %at; add.u64 %b, %b, %at;
      ld.global.u32 %v, [%b];
      add.u32 %v, %v, 1;
      st.global.u32 [%a], %v;)"},
    Kernel{"move", R"(
      mad.wide.u32 %a, %i, 4, %a; mad.wide.u32 %b, %i, 4, %b;
      ld.global.u32 %v, [%b]; st.global.u32 [%a], %v;)"},
    Kernel{"store_byte", "st.global.u8 [%a], 7;"},
    Kernel{"store_own_index", "st.global.u32 [%a], %i;"},
    Kernel{"count", "red.global.add.u32 [%a], 1;"},
    Kernel{"count_system_wide", "red.sys.global.add.u32 [%a], 1;"},
    Kernel{"gate", R"(
      again: ld.volatile.global.u32 %v, [%a];
      setp.eq.u32 %p, %v, 0; @%p bra again;)"},
    Kernel{"gate_by_adding", R"(
      again: atom.global.add.u32 %v, [%a], 0;
      setp.eq.u32 %p, %v, 0; @%p bra again;)"},
    Kernel{"gate_by_swapping", R"(
      again: atom.global.cas.b32 %v, [%a], 1, 1;
      setp.eq.u32 %p, %v, 0; @%p bra again;)"},
    // Stores a register that only the even threads have written.
    Kernel{"store_if_found", R"(
      .reg .b32 %found;
      and.b32 %v, %i, 1; setp.eq.u32 %p, %v, 0; @%p add.u32 %found, %i, 1;
      mad.wide.u32 %at, %i, 4, %a; st.global.u32 [%at], %found;)"},
    Kernel{"store_then_gate", R"(
      st.global.u32 [%b], 7;
      again: ld.volatile.global.u32 %v, [%a];
      setp.eq.u32 %p, %v, 0; @%p bra again;)"},
    Kernel{"publish", R"(
      st.global.u32 [%a], 7; membar.sys; st.volatile.global.u32 [%b], 1;)"},
    Kernel{"publish_to_device", R"(
      st.global.u32 [%a], 7; membar.gl; st.volatile.global.u32 [%b], 1;)"},
    // Waits for flag %b, and adds 1 to %a. In between comes nothing, a barrier,
    // a fence of the device or one of the system, as %c counts from 0.
    Kernel{"consume", R"(
      again: ld.volatile.global.u32 %v, [%b];
      setp.eq.u32 %p, %v, 0; @%p bra again;
      setp.eq.u64 %p, %c, 1; @%p bar.sync 0;
      setp.eq.u64 %p, %c, 2; @%p membar.gl;
      setp.eq.u64 %p, %c, 3; @%p membar.sys;
      ld.global.u32 %v, [%a]; add.u32 %v, %v, 1; st.global.u32 [%a], %v;)"},
    Kernel{"publish_without_fence", R"(
      st.global.u32 [%a], 7; st.volatile.global.u32 [%b], 1;)"},
    Kernel{"publish_too_soon", R"(
      membar.sys; st.volatile.global.u32 [%b], 1; st.global.u32 [%a], 7;)"},
    // Block 0 stores to %a and sets flag 0 of %b, after a fence unless %c is
    // null. Block 1 waits for flag 1 and then stores to %a.
    Kernel{"hand_over", R"(
      setp.ne.u32 %p, %i, 0; @%p bra wait;
      st.global.u32 [%a], 1;
      setp.ne.u64 %p, %c, 0; @%p membar.sys;
      st.volatile.global.u32 [%b], 1;
      ret;
      wait: ld.volatile.global.u32 %v, [%b+4];
      setp.eq.u32 %p, %v, 0; @%p bra wait;
      membar.sys;
      st.global.u32 [%a], 2;)"},
    // The same with updates, of a word of %b that counts 1 and then 2.
    Kernel{"hand_over_by_count", R"(
      setp.ne.u32 %p, %i, 0; @%p bra wait;
      st.global.u32 [%a], 1;
      membar.sys;
      red.global.add.u32 [%b], 1;
      ret;
      wait: atom.global.add.u32 %v, [%c], 0;
      setp.ne.u32 %p, %v, 2; @%p bra wait;
      membar.sys;
      st.global.u32 [%a], 2;)"},
    // Adds 1 to %a under lock `%i * %c` of %b.
    Kernel{"count_under_lock", R"(
      mul.wide.u32 %at, %i, 4; mad.lo.u64 %b, %at, %c, %b;
      again: atom.global.cas.b32 %v, [%b], 0, 1;
      setp.ne.u32 %p, %v, 0; @%p bra again;
      membar.gl;
      ld.global.u32 %v, [%a]; add.u32 %v, %v, 1; st.global.u32 [%a], %v;
      membar.gl;
      st.volatile.global.u32 [%b], 0;)"},
    // Lacks a barrier for 64 threads, and counts in a word of %b for each.
    Kernel{"mirror_and_count", R"(
      .shared .align 4 .b8 tile[256];
      mov.u32 %n, tile; mad.lo.u32 %v, %i, 4, %n;
      st.shared.u32 [%v], %i;
      membar.gl;
      mad.wide.u32 %b, %i, 4, %b; atom.global.add.u32 %v, [%b], 1;
      mad.lo.s32 %n, %i, -4, %n; ld.shared.u32 %n, [%n+252];
      add.u32 %v, %v, %n;
      mad.wide.u32 %a, %i, 4, %a; st.global.u32 [%a], %v;)"},
    // The second warp waits for the first, which never comes.
    Kernel{"count_for_ever", R"(
      mad.wide.u32 %a, %i, 4, %a; setp.ge.u32 %p, %i, 32; @%p bar.sync 0;
      again: ld.global.u32 %v, [%a]; add.u32 %v, %v, 1; st.global.u32 [%a], %v;
      bra again;)"},
    Kernel{"split_barrier",
           "setp.lt.u32 %p, %i, 32; @%p bar.sync 0; @!%p bar.sync 0;"},
    Kernel{"divide_by_distance_to_1", R"(
      sub.s32 %v, 1, %i; div.s32 %v, 8, %v;
      mad.wide.u32 %at, %i, 4, %a; st.global.u32 [%at], %v;)"},
    Kernel{"trap_unless_null", "setp.ne.u64 %p, %a, 0; @%p trap;"},
    Kernel{"sample_texture", "tex.1d.v4.u32.s32 {%v, %v, %v, %v}, [%a, {%i}];"},
};

MgpuModule Module() {
  static const MgpuModule module = [] {
    std::string text = ".version 8.0\n.target sm_80\n.address_size 64\n";
    for (const Kernel& kernel : kKernels) {
      text.append(".visible .entry ").append(kernel.name).append(R"(
          (.param .u64 a, .param .u64 b, .param .u64 c) {
        .reg .b64 %a, %b, %c, %at; .reg .b32 %i, %v, %n; .reg .pred %p;
        ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %c, [c];
        mov.u32 %i, %tid.x; mov.u32 %v, %ctaid.x; mov.u32 %n, %ntid.x;
        mad.lo.u32 %i, %v, %n, %i;
      )");
      text.append(kernel.body).append("\nret;\n}\n");
    }
    return mgpuModuleLoadJIT(text.data(), 2);
  }();
  return module;
}

}  // namespace

Word* Uninitialized(size_t count) {
  return static_cast<Word*>(mgpuMemAlloc(count * sizeof(Word), nullptr, false));
}

Word* Device(size_t count) {
  Word* const words = Uninitialized(count);
  Fill(nullptr, words, count);
  mgpuStreamSynchronize(nullptr);
  return words;
}

Word* Shared(size_t count) {
  auto* const words =
      static_cast<Word*>(mgpuMemAlloc(count * sizeof(Word), nullptr, true));
  std::fill_n(words, count, 0);
  return words;
}

Word* Registered(size_t count) {
  Word* const words = Pageable(count);
  mgpuMemHostRegister(words, count * sizeof(Word));
  return words;
}

Word* Pageable(size_t count) {
  static auto* const buffers = new std::list<std::vector<Word>>;
  return buffers->emplace_back(count).data();
}

void Wait(MgpuStream waiter, MgpuStream stream) {
  const MgpuEvent event = mgpuEventCreate();
  mgpuEventRecord(event, stream);
  mgpuStreamWaitEvent(waiter, event);
  mgpuEventDestroy(event);
}

void Synchronize(std::initializer_list<MgpuStream> streams) {
  for (const MgpuStream stream : streams) mgpuStreamSynchronize(stream);
}

void Launch(const char* kernel, MgpuStream stream, int threads,
            std::initializer_list<const void*> arguments, int blocks) {
  std::array<const void*, 3> values = {};
  std::ranges::copy(arguments, values.begin());
  std::array<void*, 3> params = {&values[0], &values[1], &values[2]};
  mgpuLaunchKernel(mgpuModuleGetFunction(Module(), kernel), blocks, 1, 1,
                   threads, 1, 1, 0, stream, params.data(), nullptr,
                   params.size());
}

void Step(MgpuStream stream, Word* to, const Word* from, int count,
          size_t stride) {
  Launch("step", stream, count, {to, from, reinterpret_cast<void*>(stride)});
}

}  // namespace mgpu::sim::test
