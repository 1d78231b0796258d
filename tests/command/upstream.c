/* Built under the name of upstream's runtime. */

#include "mgpu/extensions.h"

const char* mgpuBackendName(void) { return "upstream"; }
