#include "kernel/api/shmem/environment.hpp"

#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "kernel/control/words.hpp"
#include "schemas/shmem/shmem_definitions.h"

namespace weft::shmem {
namespace {

// Only the pages in use take memory, but a network card pins all of a region.
constexpr std::size_t default_heap_size = 128 << 20;

const char* variable(const std::string& name) {
  const char* const value = std::getenv(("SHMEM_" + name).c_str());
  return value != nullptr ? value : std::getenv(("SMA_" + name).c_str());
}

}  // namespace

Result<std::size_t> first_heap_size() {
  const char* const given = variable("SYMMETRIC_SIZE");
  if (given == nullptr) return default_heap_size;
  const std::string text = lower_case(trimmed(given));
  double size = -1;
  const char suffix = *std::from_chars(text.data(), text.data() + text.size(), size).ptr;
  const std::size_t power = suffix == '\0' ? 0 : std::string_view(" kmgt").find(suffix);
  if (power != std::string_view::npos) size = std::ceil(std::ldexp(size, 10 * static_cast<int>(power)));
  if (power != std::string_view::npos && size >= 0 && size < 0x1p60) return static_cast<std::size_t>(size);
  return fail(MPI_ERR_ARG, "SHMEM_SYMMETRIC_SIZE is \"{}\", but must be a size such as 512M or 1.5G", given);
}

bool debugging() { return variable("DEBUG") != nullptr; }

void print_introduction(std::size_t heap_size) {
  const bool explains = variable("INFO") != nullptr;
  if (explains || variable("VERSION") != nullptr) {
    std::printf(SHMEM_VENDOR_STRING " " WEFT_VERSION ", OpenSHMEM %d.%d\n", SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
  }
  if (!explains) return;
  std::printf(
      "SHMEM_SYMMETRIC_SIZE  the first size of each PE's heap, which grows as needed: %zu bytes\n"
      "SHMEM_VERSION         if set, print the version at the start\n"
      "SHMEM_INFO            if set, print this text\n"
      "SHMEM_DEBUG           if set, each PE whose global variables stay private says why\n"
      "`weft info` lists the settings of transports and collectives.\n",
      heap_size);
}

}  // namespace weft::shmem
