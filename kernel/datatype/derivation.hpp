// Derivation is what a datatype that is made of others owns. A predefined scalar has none.
#pragma once

#include <memory>
#include <vector>

#include "kernel/datatype/datatype.hpp"
#include "kernel/datatype/layout.hpp"
#include "kernel/datatype/recipe.hpp"

namespace weft {

struct Derivation {
  Recipe recipe;
  std::vector<Member> members;
  // These point into the layouts of the members.
  std::vector<std::unique_ptr<const Layout>> layouts;
  std::unique_ptr<Derivation> next_to_destroy;
};

}  // namespace weft
