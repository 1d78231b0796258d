#include "tools/explore/shard.h"

#include <cstdint>
#include <cstdlib>
#include <string>

#include "support/file.h"
#include "support/format.h"
#include "support/number.h"
#include "tools/process/environment.h"
#include "tools/process/failure.h"

namespace mgpu::tools {

Result<Shard> Shard::TakeFromEnvironment() {
  Shard shard;
  const std::string count = Variable("TEST_TOTAL_SHARDS");
  const std::string index = Variable("TEST_SHARD_INDEX");
  if (!count.empty()) {
    shard = {ParseNumber<size_t>(index).value_or(SIZE_MAX),
             ParseNumber<size_t>(count).value_or(0)};
  }
  if (shard.index >= shard.count) {
    return Fail(kWrongUsage,
                "TEST_SHARD_INDEX is {}, but must be a number below "
                "TEST_TOTAL_SHARDS, which is {}",
                Quote(index), Quote(count));
  }
  if (const std::string status = Variable("TEST_SHARD_STATUS_FILE");
      !status.empty()) {
    MGPU_RETURN_IF_ERROR(WriteFile(status, ""));
  }
  for (const char* prefix : {"TEST", "GTEST"}) {
    for (const char* name :
         {"TOTAL_SHARDS", "SHARD_INDEX", "SHARD_STATUS_FILE"}) {
      unsetenv(Format("{}_{}", prefix, name).c_str());
    }
  }
  return shard;
}

}  // namespace mgpu::tools
