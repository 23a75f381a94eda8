// Segment maps a nameless shared file. Its pages take memory only once they are touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace boost::interprocess {
class mapped_region;
}

namespace weft::ipc {

class Segment {
 public:
  Segment();
  Segment(Segment&&) noexcept;
  Segment& operator=(Segment&&) noexcept;
  ~Segment();

  // Gives the file this size, which all who map it agree on, and maps it. Returns false with errno set.
  bool map(int descriptor, std::int64_t size);

  std::byte* base() const;

 private:
  std::unique_ptr<boost::interprocess::mapped_region> region_;
};

}  // namespace weft::ipc
