// Head is what only the root agent has.
#pragma once

#include "tools/mpiexec/members/director.hpp"

namespace weft::launch {

struct Head {
  Head(EventLoop& loop, Tree& tree, Verdict::Terms terms, const std::vector<std::string>& command)
      : census(tree), verdict(loop, tree, census, std::move(terms)), director(loop, tree, census, verdict, command) {}

  Census census;
  Verdict verdict;
  Director director;
};

}  // namespace weft::launch
