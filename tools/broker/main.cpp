// weft-broker does one errand for the rank that has started it. It begins with all signals blocked, and keeps them so.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <vector>

#include "ipc/long_text.hpp"
#include "ipc/sidecar_segment.hpp"
#include "schemas/broker.hpp"
#include "tools/broker/errands.hpp"
#include "tools/mpiexec/failure.hpp"

namespace weft::broker {

int rank_socket() { return ipc::sidecar_socket; }

void answer(const std::string& text) { ipc::send_text(rank_socket(), success + text); }

namespace {

std::vector<std::string> receive_words() {
  const std::string request = ipc::receive_text(rank_socket()).value_or("");
  std::vector<std::string> words;
  for (std::size_t at = 0; at < request.size(); at += words.back().size() + 1) words.emplace_back(&request[at]);
  return words;
}

int run(std::string_view name) {
  struct Errand {
    void (*run)(Words);
    std::size_t least_words;
  };
  const std::map<std::string_view, Errand> errands{{"door", {keep_door, 2}},
                                                   {"dial", {dial_door, 2}},
                                                   {"publish", {publish, 3}},
                                                   {"lookup", {look_up, 2}},
                                                   {"spawn", {spawn, 2}}};
  const auto errand = errands.find(name);
  const std::vector<std::string> words = errand != errands.end() ? receive_words() : std::vector<std::string>();
  if (words.empty() || words.size() < errand->second.least_words) {
    std::fputs("weft-broker is a helper that MPI programs start by themselves\n", stderr);
    return launch::exit_status::bad_usage;
  }
  // The program's own pipes and sockets must close when it closes them.
  closefrom(rank_socket() + 1);
  fcntl(rank_socket(), F_SETFD, FD_CLOEXEC);
  errand->second.run(words);
  return 0;
}

}  // namespace
}  // namespace weft::broker

int main(int count, char** arguments) {
  try {
    return weft::broker::run(count == 2 ? arguments[1] : "");
  } catch (const weft::launch::Failure& failure) {
    weft::ipc::send_text(weft::broker::rank_socket(), weft::broker::failure + failure.message);
    return failure.status;
  }
}
