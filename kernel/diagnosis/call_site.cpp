#include "kernel/diagnosis/call_site.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <span>
#include <string_view>

namespace weft {
namespace {

constexpr std::size_t deepest_search = 64;
constexpr std::size_t deepest_stack = 6;

struct Located {
  std::string_view name() const { return std::string_view(file).substr(file.rfind('/') + 1); }

  std::string file;  // empty for the executable
  std::uint64_t address;
  std::string_view symbol;  // if it is exported, or has a note
};

// See frame_name.hpp.
std::string_view noted_name(const dl_phdr_info& module, void* function) {
  constexpr std::string_view owner("Weft\0", 5);
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE || segment.p_align != 4) continue;
    auto* at = reinterpret_cast<char*>(module.dlpi_addr + segment.p_vaddr);
    for (const char* const end = at + segment.p_memsz; at + sizeof(ElfW(Nhdr)) <= end;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(at);
      const std::string_view name(at + sizeof note, note.n_namesz);
      char* const content = at + sizeof note + padded(note.n_namesz);
      at = content + padded(note.n_descsz);
      if (name != owner) continue;
      // It takes a return address, and so looks one byte back.
      char* const inside = content + *reinterpret_cast<const std::int32_t*>(content) + 1;
      if (_Unwind_FindEnclosingFunction(inside) == function) return content + sizeof(std::int32_t);
    }
  }
  return {};
}

std::string_view noted_name(const link_map& module, std::uintptr_t return_address) {
  dl_phdr_info found{.dlpi_addr = module.l_addr};
  const auto take = [](dl_phdr_info* each, std::size_t /*size*/, void* argument) {
    auto& wanted = *static_cast<dl_phdr_info*>(argument);
    if (each->dlpi_addr == wanted.dlpi_addr) wanted = *each;
    return wanted.dlpi_phdr != nullptr ? 1 : 0;
  };
  dl_iterate_phdr(take, &found);
  return noted_name(found, _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(return_address)));
}

bool is_interface(const Located& frame) {
  const std::string_view name = frame.name();
  return name.starts_with("libmpi") || (name.starts_with("libweft-") && !name.starts_with("libweft-kernel"));
}

std::vector<Located> unwind() {
  struct Trace {
    std::array<std::uintptr_t, deepest_search> returns;
    std::size_t depth = 0;
  } trace;
  const auto step = [](_Unwind_Context* frame, void* argument) {
    auto& found = *static_cast<Trace*>(argument);
    found.returns[found.depth++] = _Unwind_GetIP(frame);
    return found.depth < deepest_search ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(step, &trace);

  std::vector<Located> frames;
  for (std::size_t index = 0; index < trace.depth; ++index) {
    const std::uintptr_t calling = trace.returns[index] - 1;
    Dl_info found{};
    link_map* module = nullptr;
    if (dladdr1(reinterpret_cast<void*>(calling), &found, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0)
      break;
    frames.push_back({module->l_name, calling - module->l_addr, found.dli_sname != nullptr ? found.dli_sname : ""});
    Located& frame = frames.back();
    if (frame.symbol.empty() && is_interface(frame)) frame.symbol = noted_name(*module, trace.returns[index]);
  }
  return frames;
}

// The standard's name, within that of its profiling twin.
std::string_view call_named_by(std::string_view symbol) {
  for (const std::string_view family : {"MPI_", "MPIX_", "shmem_"}) {
    if (const std::size_t at = symbol.find(family); at != std::string_view::npos && !symbol.starts_with("_Z")) {
      return symbol.substr(at);
    }
  }
  return {};
}

// An executable that has been rebuilt meanwhile is called "... (deleted)", and so gets no lines rather than wrong ones.
std::string absolute(const std::string& file) {
  std::array<char, PATH_MAX> path{};
  const bool found = file.empty() ? readlink("/proc/self/exe", path.data(), path.size() - 1) > 0
                                  : realpath(file.c_str(), path.data()) != nullptr;
  return found ? path.data() : file;
}

}  // namespace

CallSite CallSite::here() {
  const std::vector<Located> frames = unwind();
  CallSite site;
  // The innermost call, since a callback of the program's may run within another.
  auto frame = std::ranges::find_if(frames, is_interface);
  for (; frame != frames.end() && is_interface(*frame); ++frame) {
    // Fortran's names add nothing to C's, but OpenSHMEM's calls are others.
    const std::string_view call = call_named_by(frame->symbol);
    if (site.call.empty() || call.starts_with("shmem_")) site.call = call;
  }
  // Beyond the C library lies only the start of the process or the thread.
  for (; frame != frames.end() && !frame->name().starts_with("libc.so") && site.stack.size() < deepest_stack; ++frame) {
    if (is_interface(*frame) || frame->name().starts_with("libweft-kernel")) continue;
    site.stack.push_back({absolute(frame->file), frame->address});
  }
  return site;
}

}  // namespace weft
