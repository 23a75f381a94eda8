// Courier carries the letters of recovery between the same lanes of two processes. They need no receive and no
// communicator, since one may be revoked or freed, and they are of any length.
#pragma once

#include <list>
#include <map>
#include <string>
#include <string_view>

#include "kernel/group/process.hpp"

namespace weft {

class Channel;
class Lane;

// No communicator has it.
constexpr Context courier_context{1};

// One for each lane, and used under its lock.
class Courier {
 public:
  enum class Subject : char { agreement, mishaps, subscription };
  // Whether to wake an addressee that computes.
  enum class Urgent : bool { no, yes };

  static Courier& of(Lane& lane);

  void send(Channel& to, Subject subject, std::string_view text, Urgent urgent);
  // For a letter that fits one frame and must come before the next. If there is no room, it has the addressee make
  // some.
  bool try_to_send(Channel& to, Subject subject, std::string_view text);
  // Takes in an active message of `courier_context`.
  void hear(Channel& from, std::string_view piece);

 private:
  class Round;
  struct Letter {
    ProcessName to;
    Subject subject;
    std::string rest;
  };

  explicit Courier(Lane& lane) : lane_(lane) {}
  void rouse(Channel& to);
  // Says whether all of it has left.
  static bool deliver(Channel& to, Letter& letter);
  // Says whether any letter has.
  bool deliver_waiting();

  Lane& lane_;
  std::list<Letter> waiting_;  // for room. Each counts as a transfer of its channel
  std::map<ProcessName, std::string> arriving_;
};

}  // namespace weft
