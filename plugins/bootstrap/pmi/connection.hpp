// Connection is the socket to a PMI server, and the two ways in which commands are written on it. Calls throw if they
// fail.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ipc/descriptor.hpp"

namespace weft::pmi {

// Nothing unless all of the text is a number.
std::optional<int> to_number(std::string_view text);
int number_in_variable(const char* name);

class Reply {
 public:
  // The text is KEY=VALUE pairs, each ended by the separator or by the end.
  Reply(std::string_view text, char separator);

  bool succeeded() const { return (*this)["rc"].empty() || (*this)["rc"] == "0"; }
  // Empty if the key is absent.
  std::string_view operator[](const std::string& key) const;
  int number(const std::string& key) const;

 private:
  std::map<std::string, std::string> fields_;
};

class Connection {
 public:
  // Takes the socket of PMI_FD, or else connects to PMI_PORT.
  Connection();

  bool through_port() const { return through_port_; }
  // Version 1 has lines, with spaces between the pairs. Version 2 has a length in front, and a semicolon after each.
  void speak_version_2() { framed_ = true; }

  // The command is written with spaces in either version, and no value holds one.
  void send(std::string_view command);
  // Fails unless the reply is of that kind.
  Reply receive(std::string_view kind);
  Reply ask(std::string_view command, std::string_view kind);
  // Likewise, but a refusal is a failure too.
  Reply demand(std::string_view command, std::string_view kind);

 private:
  void read_more();
  std::string take(std::size_t length);

  ipc::Descriptor socket_;
  bool through_port_ = false;
  bool framed_ = false;
  std::string unread_;
};

}  // namespace weft::pmi
