#ifndef MGPU_RUNTIME_IMAGE_SAMPLE_H_
#define MGPU_RUNTIME_IMAGE_SAMPLE_H_

#include <fstream>
#include <iterator>
#include <string>

namespace mgpu {

// For tests: the bytes of a file among the test's data.
inline std::string ReadSample(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// The same for one of the images that testdata/fill.cu describes.
inline std::string SampleImage(const std::string& name) {
  return ReadSample("runtime/image/testdata/" + name);
}

}  // namespace mgpu

#endif  // MGPU_RUNTIME_IMAGE_SAMPLE_H_
