#include "tools/wrappers/wrapper.hpp"

int main(int argc, char** argv) {
  return weft::tools::wrap({"mpicxx", "C++", "CXX", "-cxx=", WEFT_COMPILER}, {argv + 1, argv + argc});
}
