#include "tools/wrappers/wrapper.hpp"

int main(int argc, char** argv) {
  return weft::tools::wrap({"mpicc", "C", "CC", "-cc=", WEFT_COMPILER}, {argv + 1, argv + argc});
}
