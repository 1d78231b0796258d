// Reads and writes whole files, with failures that name them.

#ifndef MGPU_SUPPORT_FILE_H_
#define MGPU_SUPPORT_FILE_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "runtime/result.h"

namespace mgpu {

// Reads from `offset` to the end; a pipe is read until it closes. Fails past
// 2 GiB.
Result<std::string> ReadFile(const std::string& path, size_t offset = 0);

// Reads a file that a person has saved, and gives its `DecodeText`. Fails past
// 256 MiB.
Result<std::string> ReadTextFile(const std::string& path);

Status WriteFile(const std::string& path, std::string_view bytes);

// Writes all of `bytes`, in one system call where it can. Returns 0 or an
// `errno`. A closed pipe or a limit on file size is an error, not a signal.
int WriteAll(int descriptor, std::string_view bytes);

// The failure "cannot VERB PATH: ..." for the `errno` value `error`. It is the
// user's mistake, and so kInvalidArgument, unless the disk is full.
Failure CannotDo(std::string_view verb, const std::string& path, int error);

}  // namespace mgpu

#endif  // MGPU_SUPPORT_FILE_H_
