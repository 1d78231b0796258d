#include "conformance/harness/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string>

namespace mgpu::conformance {
namespace {

constexpr size_t kMaxBytes = size_t{32} << 10;

// Followed by the subject, a NUL and the text.
struct Header {
  int type;
  int number;
};

}  // namespace

void Send(int socket, const Message& message) {
  const Header header = {static_cast<int>(message.type), message.number};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += message.subject + '\0' + message.text;
  // A closed socket shows at the next `Receive`.
  TEMP_FAILURE_RETRY(send(socket, bytes.data(),
                          std::min(bytes.size(), kMaxBytes), MSG_NOSIGNAL));
}

Message Receive(int socket, int timeout_ms) {
  pollfd readable = {.fd = socket, .events = POLLIN};
  if (TEMP_FAILURE_RETRY(poll(&readable, 1, timeout_ms)) == 0) {
    return {Message::Type::kTimeout};
  }
  std::string bytes(kMaxBytes, '\0');
  const ssize_t size =
      TEMP_FAILURE_RETRY(recv(socket, bytes.data(), bytes.size(), 0));
  Header header;
  if (size <= static_cast<ssize_t>(sizeof header)) {
    return {Message::Type::kClosed};
  }
  bytes.resize(size);
  std::memcpy(&header, bytes.data(), sizeof header);
  const size_t separator = bytes.find('\0', sizeof header);
  return {static_cast<Message::Type>(header.type), header.number,
          bytes.substr(sizeof header, separator - sizeof header),
          bytes.substr(separator + 1)};
}

}  // namespace mgpu::conformance
