#include "kernel/dynamic/broker.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "ipc/long_text.hpp"
#include "kernel/host/sidecar_process.hpp"
#include "schemas/broker.hpp"

namespace weft {

Result<ipc::Descriptor> send_broker(const char* errand, std::span<const std::string> words, int error_class) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  ipc::Descriptor own = ipc::above_standard_streams(ends[0]);
  ipc::Descriptor brokers = ipc::above_standard_streams(ends[1]);
  if (!own || !brokers) return fail(error_class, "cannot open a local socket: {}", std::strerror(errno));
  if (!start_helper({"weft-broker", errand}, environ, brokers.get(), Tie::loose)) {
    return fail(error_class, "{}", last_failure());
  }
  brokers.reset();
  std::string request;
  for (const std::string& word : words) request.append(word).push_back('\0');
  // A broker that has gone is noticed by whoever awaits it.
  ipc::send_text(own.get(), request);
  return own;
}

Result<std::string> await_broker(int socket, int error_class) {
  const std::string answer = ipc::receive_text(socket).value_or("");
  if (answer.empty()) return fail(error_class, "weft-broker has ended without an answer");
  if (answer[0] == broker::failure) return fail(error_class, "{}", answer.substr(1));
  return answer.substr(1);
}

}  // namespace weft
