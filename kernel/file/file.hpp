// File is an open file as MPI describes it: its mode, view and pointers. An io plugin does all that touches storage.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "kernel/datatype/survey.hpp"
#include "kernel/file/representation.hpp"
#include "kernel/object/info.hpp"
#include "kernel/offer/plugin_team.hpp"
#include "schemas/io.h"

namespace weft {

struct FileView {
  Bytes displacement = 0;
  // As the program gave them.
  Ref<const Datatype> elementary_type;
  Ref<const Datatype> file_type;
  const Representation* representation = nullptr;
  // As they are in that representation.
  Bytes unit = 1;  // the size of the elementary type
  Ref<const Datatype> type_in_file;
  Survey survey;
};

// Offsets count elementary types here, and bytes of the view in the plugin. A collective call whose arguments are
// refused on one rank fails on all: the default handler returns, and the others would wait for ever.
class File final : public PluginTeam {
 public:
  static Result<Ref<File>> open(Communicator& communicator, std::string_view name, int mode, const Info& hints);
  static Result<> remove(std::string_view name);

  File(const ContextBlock& contexts, Communicator& communicator, const weft_io_calls& calls, int mode)
      : PluginTeam(contexts, communicator), calls_(calls), mode_(mode) {}

  // The file is closed even if this fails.
  Result<> close();

  int mode() const { return mode_; }
  bool atomic() const { return atomic_; }
  const FileView& view() const { return view_; }
  Result<Ref<Info>> hints() const;
  Result<Bytes> file_size() const;
  Result<Count> position() const;
  Result<Count> shared_position() const;
  Result<Bytes> locate(Count offset) const;
  Result<> seek(Count offset, int whence);

  // These are collective.
  Result<> set_view(Bytes displacement, const Datatype& elementary_type, const Datatype& file_type,
                    std::string_view representation, const Info& hints);
  Result<> set_hints(const Info& hints);
  Result<> set_atomic(bool atomic);
  Result<> resize(Bytes length);
  Result<> preallocate(Bytes length);
  Result<> seek_shared(Count offset, int whence);
  Result<> sync();

 private:
  friend class FileAccess;

  Result<> check_writable() const;
  Result<> check_seekable() const;
  Result<> check_length(Bytes length) const;
  Result<Bytes> to_bytes(Count offset) const;
  Result<Bytes> seek_target(Count offset, int whence, Result<Count> (File::*current)() const) const;
  Result<FileView> make_view(Bytes displacement, const Datatype& elementary_type, const Datatype& file_type,
                             std::string_view representation) const;
  Result<> agree(Error refusal, std::int64_t value = 0, const char* subject = "");
  Result<> pass_hints(const Info& hints);

  // The split collective that has begun.
  struct Split {
    Handle request;
    int kind;
  };

  const weft_io_calls& calls_;
  weft_io_file* state_ = nullptr;
  std::string name_;
  int mode_;
  std::atomic<bool> atomic_ = false;
  FileView view_;
  std::atomic<Bytes> pointer_ = 0;
  std::optional<Split> split_;
};

extern HandleTable<File> files;

// What MPI_FILE_NULL stands for: where errors without an open file are raised, and whose handler new files get.
ErrorScope& no_file();

}  // namespace weft
