#include "tools/wrappers/wrapper.hpp"

int main(int argc, char** argv) {
  return weft::tools::wrap({"mpifort", "Fortran", "FC", "-fc=", WEFT_COMPILER, "weft-fortran"},
                           {argv + 1, argv + argc});
}
