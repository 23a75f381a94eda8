// FileAccess is one read or write, in any of its forms: it checks and converts the data, and has the plugin move it.
#pragma once

#include <optional>

#include "kernel/file/conversion.hpp"
#include "kernel/file/file.hpp"

namespace weft {

struct Manner {
  enum Direction : std::uint8_t { read, write };
  enum Place : std::uint8_t { at_offset, at_own_pointer, at_shared_pointer };
  enum Company : std::uint8_t { alone, together };

  Direction direction;
  Place place;
  Company company;
  Count offset = 0;
};

// The program's buffer, and its bytes or why it has none.
struct FileData {
  Result<Buffer> bytes;
  const void* address;
  Count count;
  MPI_Datatype type;
};

class FileAccess final : public Operation {
 public:
  // `status` may be null.
  static Result<> perform(File& file, const FileData& data, const Manner& manner, Status* status);
  static Result<Handle> launch(File& file, const FileData& data, const Manner& manner);
  // The halves of a split collective.
  static Result<> begin(File& file, const FileData& data, const Manner& manner);
  static Result<> end(File& file, const Manner& manner, Status* status);

  FileAccess(File& file, const Manner& manner);

  // The plugin does the work, and only reports to it.
  Result<> start(Lane& /*lane*/) override { return {}; }
  Progress advance(Lane& /*lane*/, Driver /*driver*/) override { return done_ ? Progress::done : Progress::none; }
  Result<> finish(Status& status) override;

 private:
  static Result<Handle> hand_over(std::unique_ptr<FileAccess> access, Result<> prepared);
  static void complete(void* access, int error_class, Bytes moved) noexcept;

  Result<> prepare(const FileData& data, const Manner& manner);
  Result<Buffer> convert(const FileData& data);
  Result<> conclude(Status* status);

  File& file_;
  weft_io_access order_;
  Ref<const Datatype> layout_;
  std::optional<Conversion> conversion_;
  // Written by complete(), the last under the lane's lock.
  Bytes moved_ = 0;
  int error_class_ = MPI_SUCCESS;
  std::string failure_;
  bool done_ = false;
};

}  // namespace weft
