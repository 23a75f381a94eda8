#include "plugins/bootstrap/process_mapping.hpp"

#include <gtest/gtest.h>

#include <climits>

namespace weft::bootstrap {
namespace {

std::string nodes_of(std::string_view text, int size) {
  const std::optional<NodeBlocks> blocks = read_process_mapping(text, size);
  if (!blocks) return "malformed";
  std::string nodes;
  for (int rank = 0; rank < Distribution(*blocks).size(); ++rank)
    nodes += std::to_string(Distribution(*blocks).node_of(rank));
  return nodes;
}

TEST(ProcessMapping, GivesTheNodeOfEachRank) {
  EXPECT_EQ(nodes_of("(vector,(0,2,3),(2,1,1))", 7), "0001112");
  EXPECT_EQ(nodes_of("(vector,(0,2,1),(0,2,1),(0,1,1))", 5), "01010");
  EXPECT_EQ(nodes_of("(vector,(0,1,2),(1,1,1))", 8), "00100100");
  EXPECT_EQ(nodes_of("(vector,(0,4,2))", 3), "001");
  EXPECT_EQ(nodes_of("( vector, [(0,2,1),2]x2, 3, [1]x3 )", 10), "0120123111");
  EXPECT_EQ(nodes_of("(vector,(5,2,1),(0,1,2),5)", 5), "01220");
}

TEST(ProcessMapping, RefusesWhatIsMalformed) {
  for (const char* text :
       {"", "(vector)", "(matrix,(0,1,1))", "(vector,(0,0,1))", "(vector,(0,1,0))", "(vector,(-1,1,1))",
        "(vector,(0,1,1)", "(vector,[[0]x2]x2)", "(vector,[0]x0)", "(vector,(0,1,99999999999))"}) {
    EXPECT_EQ(nodes_of(text, 4), "malformed") << text;
  }
}

TEST(ProcessMapping, ARegularPlacementOfAHugeJobIsOneBlock) {
  for (const char* text : {"(vector,(0,16777216,128))", "(vector,(0,16777216,1))", "(vector,[(0,16777216,2)]x64)"}) {
    EXPECT_EQ(read_process_mapping(text, INT_MAX).value_or(NodeBlocks{}).size(), 1) << text;
  }
}

}  // namespace
}  // namespace weft::bootstrap
