#include "kernel/api/shmem/image.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "ipc/round_up.hpp"

namespace weft::shmem {
namespace {

using Header = ElfW(Phdr);

struct Image {
  std::uintptr_t shift;
  std::span<const Header> headers;
};

const Image& executable() {
  static const Image image = [] {
    Image first{};
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
          *static_cast<Image*>(found) = {object->dlpi_addr, {object->dlpi_phdr, object->dlpi_phnum}};
          return 1;
        },
        &first);
    return first;
  }();
  return image;
}

}  // namespace

std::vector<Variables> executable_variables() {
  const auto& [shift, headers] = executable();
  const std::uintptr_t page = sysconf(_SC_PAGESIZE);
  const auto frozen = std::ranges::find(headers, PT_GNU_RELRO, &Header::p_type);
  std::vector<Variables> found;
  for (const Header& header : headers) {
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0) continue;
    std::uintptr_t start = header.p_vaddr;
    const std::uintptr_t end = start + header.p_memsz;
    // What the loader protects after relocating it comes first in its segment.
    if (frozen != headers.end() && frozen->p_vaddr >= start && frozen->p_vaddr < end) {
      start = frozen->p_vaddr + frozen->p_memsz;
    }
    if (start >= end) continue;
    start -= start % page;
    found.push_back({reinterpret_cast<std::byte*>(shift + start), round_up(end, page) - start,
                     std::max(round_up(header.p_vaddr + header.p_filesz, page), start) - start});
  }
  return found;
}

bool is_constant(const void* address, std::size_t size) {
  const Image& image = executable();
  return std::ranges::any_of(image.headers, [&](const Header& header) {
    const bool fixed = header.p_type == PT_GNU_RELRO || (header.p_type == PT_LOAD && (header.p_flags & PF_W) == 0);
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - image.shift - header.p_vaddr;
    return fixed && offset < header.p_memsz && size <= header.p_memsz - offset;
  });
}

}  // namespace weft::shmem
