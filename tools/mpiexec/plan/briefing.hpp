// Briefing is how mpiexec was run, which lets the agent of another host act as if it had been run there.
#pragma once

#include "tools/mpiexec/plan/options.hpp"
#include "tools/mpiexec/streams/destination.hpp"
#include "tools/mpiexec/tree/parcel.hpp"

namespace weft::launch {

struct Briefing {
  static Briefing from(const Weft__Tree__Briefing& message);
  Parcel parcel_for(int child) const;

  // Takes this process's working directory, and those of its variables that are not about its host.
  void describe_surroundings(const Options& options);
  // Gives them to this process.
  void adopt_surroundings();

  int host = 0;
  std::vector<std::string> hosts;  // their names as the user gave them, by number
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::string directory;
  std::vector<Terminal> streams;  // stdout, and stderr unless it goes to the same place
  bool wants_seats = false;
  bool typed_input = false;     // stdin is a terminal
  bool directory_found = true;  // on this host
};

}  // namespace weft::launch
