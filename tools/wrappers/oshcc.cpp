#include "tools/wrappers/wrapper.hpp"

int main(int argc, char** argv) {
  return weft::tools::wrap({"oshcc", "C", "CC", "-cc=", WEFT_COMPILER, "weft-shmem"}, {argv + 1, argv + argc});
}
