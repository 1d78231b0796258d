/* Misuses the runtime in the way that its argument names. */

#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "mgpu/mgpu.h"

static char store_ptx[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry store(.param .u64 address) {\n"
    "  .reg .b64 %rd1;\n"
    "  ld.param.u64 %rd1, [address];\n"
    "  st.global.u32 [%rd1], 1;\n"
    "  ret;\n"
    "}\n";

static char malformed_ptx[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry broken( {\n";

static char texture_ptx[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry store(.param .u64 texture) {\n"
    "  .reg .b64 %rd1;\n  .reg .b32 %r<4>;\n"
    "  ld.param.u64 %rd1, [texture];\n"
    "  tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%rd1, {%r0}];\n"
    "  ret;\n"
    "}\n";

/* A header that promises 4096 bytes of entries. */
static uint64_t truncated_fatbin[] = {0x00100001BA55ED50, 4096, 0};

static void Launch(char* ptx, intptr_t threads, uint64_t argument) {
  void* parameters[] = {&argument};
  MgpuModule module = mgpuModuleLoad(ptx, strlen(ptx) + 1);
  mgpuLaunchKernel(mgpuModuleGetFunction(module, "store"), 1, 1, 1, threads, 1,
                   1, 0, NULL, parameters, NULL, 1);
  mgpuStreamSynchronize(NULL);
}

/* Has a finding while a pipe is open, and then waits for the pipe's end. */
static int ReadAPipeToItsEnd(void) {
  int ends[2];
  char byte = 0;
  if (pipe(ends) != 0) return 1;
  mgpuStreamSynchronize((MgpuStream)store_ptx);
  close(ends[1]);
  return (int)read(ends[0], &byte, 1);
}

int main(int argc, char** argv) {
  const char* how = argc > 1 ? argv[1] : "";
  if (strcmp(how, "ptx") == 0) Launch(malformed_ptx, 1, 0);
  if (strcmp(how, "launch") == 0) Launch(store_ptx, 2048, 0);
  if (strcmp(how, "pointer") == 0) Launch(store_ptx, 1, 0x1230);
  if (strcmp(how, "texture") == 0) Launch(texture_ptx, 1, 0);
  if (strcmp(how, "handle") == 0) mgpuStreamSynchronize((MgpuStream)store_ptx);
  if (strcmp(how, "fatbin") == 0) {
    mgpuModuleLoad(truncated_fatbin, sizeof truncated_fatbin);
  }
  if (strcmp(how, "touch") == 0) *(volatile char*)mgpuMemAlloc(1, NULL, 0) = 1;
  if (strcmp(how, "sound") == 0) mgpuStreamSynchronize(NULL);
  return strcmp(how, "pipe") == 0 ? ReadAPipeToItsEnd() : 0;
}
