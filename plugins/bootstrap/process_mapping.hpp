// Reads the text in which PMI and PMIx launchers tell where the ranks are, such as "(vector,(0,2,4),(2,1,3))".
#pragma once

#include <optional>
#include <string_view>

#include "schemas/distribution.hpp"

namespace weft::bootstrap {

// (FIRST,NODES,EACH) gives so many ranks to each of so many nodes, a bare number one rank to that node, and
// [ITEMS]xCOUNT repeats. The whole is repeated until all `size` ranks are placed. Nothing if the text is malformed.
std::optional<NodeBlocks> read_process_mapping(std::string_view text, int size);

}  // namespace weft::bootstrap
