#include "tools/mpiexec/plan/executable.hpp"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "ipc/descriptor.hpp"

namespace weft::launch {
namespace {

// Fewer if the file ends first.
template <class T>
std::vector<T> read_at(const ipc::Descriptor& file, std::size_t offset, std::size_t count) {
  constexpr std::size_t most = 1 << 16;  // far more than any sound file has
  std::vector<T> items(std::min(count, most));
  const ssize_t length = pread(file.get(), items.data(), items.size() * sizeof(T), static_cast<off_t>(offset));
  items.resize(std::max<ssize_t>(length, 0) / sizeof(T));
  return items;
}

std::string text_at(const ipc::Descriptor& file, std::size_t offset, std::size_t longest) {
  const std::vector<char> letters = read_at<char>(file, offset, longest);
  return {letters.begin(), std::ranges::find(letters, '\0')};
}

}  // namespace

Executable read_executable(const std::string& path) {
  const ipc::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto header = read_at<ElfW(Ehdr)>(file, 0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return {};
  if (header[0].e_ident[EI_CLASS] != ELFCLASS64) return {.other_width = true};

  const auto segments = read_at<ElfW(Phdr)>(file, header[0].e_phoff, header[0].e_phnum);
  const auto dynamic = std::ranges::find(segments, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (dynamic == segments.end()) return {};
  const auto entries = read_at<ElfW(Dyn)>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(ElfW(Dyn)));
  const auto names = std::ranges::find(entries, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (names == entries.end()) return {};
  const auto holder = std::ranges::find_if(segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && names->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments.end()) return {};

  const std::size_t start = holder->p_offset + names->d_un.d_ptr - holder->p_vaddr;
  Executable executable;
  for (const ElfW(Dyn) & entry : entries) {
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_NEEDED) executable.needed.push_back(text_at(file, start + entry.d_un.d_val, NAME_MAX));
    if (entry.d_tag == DT_RUNPATH || (entry.d_tag == DT_RPATH && executable.run_path.empty())) {
      executable.run_path = text_at(file, start + entry.d_un.d_val, PATH_MAX);
      executable.run_path_comes_first = entry.d_tag == DT_RPATH;
    }
  }
  return executable;
}

}  // namespace weft::launch
