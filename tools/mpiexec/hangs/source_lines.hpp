// Names addresses in programs and libraries by their debug information, with the addr2line of binutils.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/mpiexec/event_loop.hpp"

namespace weft::launch {

struct CodeAddress {
  friend auto operator<=>(const CodeAddress&, const CodeAddress&) = default;

  std::string object;  // an ELF file
  std::uint64_t address;
};

// What is not known is empty, or 0.
struct SourceLine {
  CodeAddress code;
  std::string function;
  std::string file;
  int line = 0;
};

// Gives each address at least one line, and then one for each function that it was inlined into. What has not been
// found within the time stays unknown.
void find_source_lines(std::map<CodeAddress, std::vector<SourceLine>>& addresses, Seconds limit);

}  // namespace weft::launch
