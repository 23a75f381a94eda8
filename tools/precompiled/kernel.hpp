// What most files of the kernel and of mpiexec include.
#include <fmt/core.h>

#include <boost/container/small_vector.hpp>

#include "standard.hpp"
