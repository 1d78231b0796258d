// Reads and writes whole files, with failures that name them.

#ifndef MGPU_SUPPORT_FILE_H_
#define MGPU_SUPPORT_FILE_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

namespace mgpu {

struct FileError {
  // "cannot VERB PATH: REASON", for the `errno` value `number`.
  static FileError Of(std::string_view verb, const std::string& path,
                      int number);

  int number;
  std::string message;
};

template <typename T>
using FileResult = tl::expected<T, FileError>;

// Reads from `offset` to the end; a pipe is read until it closes. Fails past
// 2 GiB.
FileResult<std::string> ReadFile(const std::string& path, size_t offset = 0);

// Reads a file that a person has saved, and gives its `DecodeText`. Fails past
// 256 MiB.
FileResult<std::string> ReadTextFile(const std::string& path);

FileResult<void> WriteFile(const std::string& path, std::string_view bytes);

// Writes all of `bytes`, in one system call where it can. Returns 0 or an
// `errno`. A closed pipe or a limit on file size is an error, not a signal.
int WriteAll(int descriptor, std::string_view bytes);

}  // namespace mgpu

#endif  // MGPU_SUPPORT_FILE_H_
