#include "kernel/api/mpi/environment.hpp"

#include <sys/utsname.h>

#include <array>
#include <bit>
#include <cstring>
#include <ctime>

#include "kernel/api/mpi/check.hpp"
#include "kernel/memory/heap.hpp"
#include "kernel/memory/whereabouts.hpp"

namespace weft::mpi {
namespace {

double seconds(const timespec& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

constexpr int widest_logical = 16;
using Logical = std::array<unsigned char, widest_logical>;

Logical logical(bool value, int size) {
  Logical bytes{};
  bytes[std::endian::native == std::endian::little ? 0 : size - 1] = value ? 1 : 0;
  return bytes;
}

Result<> check_logicals(int size, const void* logical_true, const void* logical_false) {
  if (size < 1 || size > widest_logical || !std::has_single_bit(static_cast<unsigned>(size))) {
    return fail(MPI_ERR_ARG, "logical_size is {}, but must be 1, 2, 4, 8 or 16", size);
  }
  WEFT_TRY(check::pointer(logical_true, "logical_true"));
  return check::pointer(logical_false, "logical_false");
}

}  // namespace

Result<> get_version(int& version, int& subversion) {
  version = MPI_VERSION;
  subversion = MPI_SUBVERSION;
  return {};
}

Result<std::string> get_library_version() {
  return fmt::format("Weft {} (MPI {}.{}, standard ABI {}.{})", WEFT_VERSION, MPI_VERSION, MPI_SUBVERSION,
                     MPI_ABI_VERSION, MPI_ABI_SUBVERSION);
}

Result<std::string> get_processor_name() {
  utsname system{};
  if (uname(&system) != 0) return fail(MPI_ERR_OTHER, "cannot read the host's name: {}", std::strerror(errno));
  return std::string(system.nodename);
}

double wtime() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return seconds(now);
}

double wtick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return seconds(resolution);
}

Result<> alloc_mem(Bytes size, const Info& hints, void*& memory) {
  if (size < 0) return check::negative(MPI_ERR_ARG, size, "size");
  memory = WEFT_TRY(heap::allocate(heap::Use::program, size, WEFT_TRY(heap::alignment_in(hints))));
  return {};
}

int query_cuda_support() { return supports_memory_kind("cuda") ? 1 : 0; }

Result<> free_mem(void* memory) { return heap::release(heap::Use::program, memory); }

Result<> abi_get_version(int& major, int& minor) {
  major = MPI_ABI_VERSION;
  minor = MPI_ABI_SUBVERSION;
  return {};
}

Result<Ref<Info>> abi_get_info() {
  Ref<Info> info = make<Info>();
  info->set("mpi_aint_size", std::to_string(sizeof(MPI_Aint)));
  info->set("mpi_count_size", std::to_string(sizeof(MPI_Count)));
  info->set("mpi_offset_size", std::to_string(sizeof(MPI_Offset)));
  return info;
}

Result<Ref<Info>> abi_get_fortran_info() {
  Ref<Info> info = make<Info>();
  for (const char* type : {"logical", "integer", "real"}) info->set(fmt::format("mpi_{}_size", type), "4");
  info->set("mpi_double_precision_size", "8");
  for (const char* type : {"logical1", "logical2", "logical4", "logical8", "logical16", "integer1", "integer2",
                           "integer4", "integer8", "integer16", "real2", "real4", "real8", "real16", "complex4",
                           "complex8", "complex16", "complex32", "double_complex"}) {
    info->set(fmt::format("mpi_{}_supported", type), "true");
  }
  return info;
}

Result<> abi_set_fortran_info(const Info& info) {
  // A compiler that lacks one of the optional types just never uses it, so only the sizes matter.
  for (const auto& [key, value] : WEFT_TRY(abi_get_fortran_info())->entries()) {
    if (const std::string given = info.get(key).value_or(value); key.ends_with("_size") && given != value) {
      return fail(MPI_ERR_ABI, "{} is {} in this library, and cannot become {}", key, value, given);
    }
  }
  return {};
}

Result<> abi_get_fortran_booleans(int size, void* logical_true, void* logical_false, int& is_set) {
  WEFT_TRY(check_logicals(size, logical_true, logical_false));
  std::memcpy(logical_true, logical(true, size).data(), size);
  std::memcpy(logical_false, logical(false, size).data(), size);
  is_set = 1;
  return {};
}

Result<> abi_set_fortran_booleans(int size, const void* logical_true, const void* logical_false) {
  WEFT_TRY(check_logicals(size, logical_true, logical_false));
  if (std::memcmp(logical_true, logical(true, size).data(), size) == 0 &&
      std::memcmp(logical_false, logical(false, size).data(), size) == 0) {
    return {};
  }
  return fail(MPI_ERR_ABI, ".TRUE. is 1 and .FALSE. is 0 in this library, and they cannot be changed");
}

}  // namespace weft::mpi
