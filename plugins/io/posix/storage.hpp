// Storage is an open file as the system shows it. It takes no lock, and never writes a byte that it was not given.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "ipc/descriptor.hpp"
#include "plugins/io/posix/blocks.hpp"

namespace weft::posix {

// Drops a prefix such as "ufs:", with which other MPIs are told the file system.
std::string path_of(std::string_view name);
void remove_file(const std::string& path);

class Storage {
 public:
  // `mode` is MPI's. `shared` says that other nodes will use the file at the same time.
  void open(const std::string& path, int mode, int permissions, bool shared);
  // Reports the errors that some file systems keep until now.
  void close();

  // Whether all who use the file share one page cache, which makes a small call cheap.
  bool local() const { return local_; }
  bool readable() const;
  Bytes block_size() const { return block_size_; }
  Bytes size() const;
  void resize(Bytes size);
  void preallocate(Bytes size);
  void sync();
  // One of POSIX_FADV_.
  void advise(int advice) const;

  // Gives less than the stretch's size only at the end of the file.
  Bytes read(Stretch stretch, std::byte* to) const;
  void write(Stretch stretch, const std::byte* from, Scratch& detour);
  // The same, by way of this core's cache. A local file system lets one process write to a file at a time, and that
  // one's turn is less than half as long if it need not fetch its data from memory meanwhile.
  void write_from_cache(Stretch stretch, const std::byte* from, Scratch& detour);
  // The blocks' bytes lie back to back.
  void write(Blocks blocks, const std::byte* from, Scratch& detour);
  // Whether `size` bytes in so many runs are written through a mapping, which takes no turn.
  bool maps(Stretch hull, Bytes size, Count runs) const;
  // Makes the file reach the end of what is about to be mapped, if that is cheap, and says whether it does.
  bool extend_over(Stretch hull);
  // Where a list of short runs that starts at `first` had best end.
  static Bytes end_of_batch(Bytes first) { return (first / largest_folio + 1) * largest_folio; }

 private:
  // The page cache is made of folios. One that a mapping holds whole takes one fault, and any other one for each page.
  static constexpr Bytes largest_folio = 2 * mebibyte;

  Bytes read_askew(Stretch stretch, std::byte* to) const;
  void write_directly(Stretch stretch, const std::byte* from);
  bool needs_detour(std::uintptr_t to, std::uintptr_t from, Bytes length) const;
  bool write_mapped(Blocks blocks, const std::byte* from, Bytes size);

  std::string path_;
  ipc::Descriptor descriptor_;
  Bytes block_size_ = page;
  bool local_ = false;
  bool caches_privately_ = false;
  bool allocates_ahead_ = false;  // ext4 takes half the time for a folio's first fault if its blocks are allocated
  std::atomic<bool> mappable_ = false;
  std::atomic<bool> changed_ = false;  // since the last sync
};

}  // namespace weft::posix
