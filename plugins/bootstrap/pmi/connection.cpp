#include "plugins/bootstrap/pmi/connection.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace weft::pmi {
namespace {

constexpr std::size_t length_digits = 6;
// The most that those digits can say.
constexpr std::size_t longest_reply = 999'999;

ipc::Descriptor inherited_socket() {
  const int number = number_in_variable("PMI_FD");
  struct stat status{};
  // A socket that is closed on exec was not inherited: it is the program's own, and has taken a free number.
  if (fstat(number, &status) != 0 || !S_ISSOCK(status.st_mode) || fcntl(number, F_GETFD) != 0) {
    throw std::runtime_error(
        fmt::format("descriptor {} is not the launcher's socket. Has a wrapper closed it?", number));
  }
  fcntl(number, F_SETFD, FD_CLOEXEC);
  return ipc::Descriptor(number);
}

ipc::Descriptor connect_to_port(const std::string& place) {
  const std::size_t colon = place.rfind(':');
  if (colon == std::string::npos) throw std::runtime_error("PMI_PORT is not HOST:PORT");
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(place.substr(0, colon).c_str(), &place[colon + 1], &hints, &found); error != 0) {
    throw std::runtime_error(fmt::format("cannot resolve {}: {}", place, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    ipc::Descriptor line = ipc::above_standard_streams(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (line && connect(line.get(), address->ai_addr, address->ai_addrlen) == 0) return line;
    error = errno;
  }
  throw std::runtime_error(fmt::format("cannot connect to {}: {}", place, std::strerror(error)));
}

[[noreturn]] void lose_launcher() {
  throw std::runtime_error(
      "the launcher has closed the connection. It has ended the job, or this rank has run an MPI program before");
}

}  // namespace

std::optional<int> to_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

int number_in_variable(const char* name) {
  const char* const text = std::getenv(name);
  if (const std::optional<int> number = to_number(text != nullptr ? text : "")) return *number;
  throw std::runtime_error(fmt::format("{} is not set to a number", name));
}

Reply::Reply(std::string_view text, char separator) {
  while (!text.empty()) {
    const std::string_view pair = text.substr(0, text.find(separator));
    const std::size_t equals = pair.find('=');
    if (equals != std::string_view::npos) fields_.emplace(pair.substr(0, equals), pair.substr(equals + 1));
    text.remove_prefix(std::min(pair.size() + 1, text.size()));
  }
}

std::string_view Reply::operator[](const std::string& key) const {
  const auto field = fields_.find(key);
  return field != fields_.end() ? std::string_view(field->second) : "";
}

int Reply::number(const std::string& key) const {
  if (const std::optional<int> number = to_number((*this)[key])) return *number;
  throw std::runtime_error(fmt::format("the launcher's {} has no number for {}", (*this)["cmd"], key));
}

Connection::Connection() {
  const char* const port = std::getenv("PMI_PORT");
  through_port_ = port != nullptr && std::getenv("PMI_FD") == nullptr;
  socket_ = through_port_ ? connect_to_port(port) : inherited_socket();
}

void Connection::send(std::string_view command) {
  std::string text = fmt::format("cmd={}{}", command, framed_ ? ' ' : '\n');
  if (framed_) {
    std::ranges::replace(text, ' ', ';');
    text = fmt::format("{:<{}}{}", text.size(), length_digits, text);
  }
  for (std::string_view left = text; !left.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket_.get(), left.data(), left.size(), MSG_NOSIGNAL));
    if (sent < 0) lose_launcher();
    left.remove_prefix(sent);
  }
}

void Connection::read_more() {
  if (unread_.size() > longest_reply) throw std::runtime_error("the launcher's reply has no end");
  std::array<char, 4096> block;
  const ssize_t count = TEMP_FAILURE_RETRY(read(socket_.get(), block.data(), block.size()));
  if (count <= 0) lose_launcher();
  unread_.append(block.data(), count);
}

std::string Connection::take(std::size_t length) {
  while (unread_.size() < length) read_more();
  std::string taken = unread_.substr(0, length);
  unread_.erase(0, length);
  return taken;
}

Reply Connection::receive(std::string_view kind) {
  std::string text;
  if (framed_) {
    text = take(std::strtoul(take(length_digits).c_str(), nullptr, 10));
  } else {
    while (unread_.find('\n') == std::string::npos) read_more();
    text = take(unread_.find('\n') + 1);
    text.pop_back();
  }
  Reply reply(text, framed_ ? ';' : ' ');
  if (reply["cmd"] == kind) return reply;
  throw std::runtime_error(fmt::format("the launcher said \"{:.200}\" where {} was due", text, kind));
}

Reply Connection::ask(std::string_view command, std::string_view kind) {
  send(command);
  return receive(kind);
}

Reply Connection::demand(std::string_view command, std::string_view kind) {
  Reply reply = ask(command, kind);
  if (reply.succeeded()) return reply;
  throw std::runtime_error(fmt::format("the launcher refused {}: rc={} {}{}", command.substr(0, command.find(' ')),
                                       reply["rc"], reply["msg"], reply["errmsg"]));
}

}  // namespace weft::pmi
