/* Prints which runtime answers: the one that it is linked with, and the one
 * that it opens by the path in its argument. */

#include <dlfcn.h>
#include <stdio.h>

#include "mgpu/extensions.h"

int main(int argc, char** argv) {
  void* opened = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (opened == NULL) return 1;
  const char* (*name)(void) =
      (const char* (*)(void))dlsym(opened, "mgpuBackendName");
  printf("%s %s\n", mgpuBackendName(), name());
  return 0;
}
