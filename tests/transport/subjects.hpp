// The transports that the conformance suite is held against.
#pragma once

#include "tests/transport/party.hpp"

namespace weft::test {

struct Subject {
  std::string request;
  std::map<std::string, std::string> settings;
  // libfabric's shm crashes on sending to a closed endpoint of its own process, which no job does.
  bool survives_closing = true;

  friend void PrintTo(const Subject& subject, std::ostream* out) { *out << subject.request; }
};

// Every transport that is installed, in each placement, and over each of its library's devices that needs no card.
std::vector<Subject> every_subject(bool closing);
std::string name_of(const testing::TestParamInfo<Subject>& subject);

}  // namespace weft::test
