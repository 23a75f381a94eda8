#include "kernel/file/file.hpp"

#include <bit>

#include "kernel/communicator/derive.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/file/types_in_file.hpp"
#include "kernel/host/host.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/request/life_cycle.hpp"

namespace weft {
namespace {

constexpr int access_modes = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR;
constexpr int file_modes = access_modes | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
                           MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;

Result<const weft_io_calls*> io_calls() {
  static constinit std::atomic<const void*> loaded = nullptr;
  if (loaded == nullptr) {
    WEFT_TRY(load_settings());
    loaded = WEFT_TRY(open_plugin("io", settings().io)).calls;
  }
  return static_cast<const weft_io_calls*>(loaded.load());
}

Result<> check_name(std::string_view name) {
  return name.empty() ? fail(MPI_ERR_BAD_FILE, "filename is empty") : Result<>();
}

Result<> check_opening(std::string_view name, int mode) {
  if ((mode & ~file_modes) != 0)
    return fail(MPI_ERR_AMODE, "amode has the bits {:#x}, which no file mode has", mode & ~file_modes);
  if (!std::has_single_bit(static_cast<unsigned>(mode & access_modes))) {
    return fail(MPI_ERR_AMODE, "amode must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
  }
  if ((mode & MPI_MODE_RDONLY) != 0 && (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)) != 0) {
    return fail(MPI_ERR_AMODE, "MPI_MODE_RDONLY cannot go with MPI_MODE_CREATE or MPI_MODE_EXCL");
  }
  if ((mode & MPI_MODE_RDWR) != 0 && (mode & MPI_MODE_SEQUENTIAL) != 0) {
    return fail(MPI_ERR_AMODE, "MPI_MODE_RDWR cannot go with MPI_MODE_SEQUENTIAL");
  }
  return check_name(name);
}

// The class is the one that programs know from other MPIs.
Result<Survey> survey_order(const Datatype& type, const char* name, bool writable) {
  if (type.true_lower_bound() < 0) {
    return fail(MPI_ERR_IO, "{} has data at the negative displacement {}", name, type.true_lower_bound());
  }
  const Survey found = survey(type);
  if (!found.monotonic) return fail(MPI_ERR_IO, "the displacements in {} must not decrease; sort its blocks", name);
  if (writable && !found.ascending) {
    return fail(MPI_ERR_IO, "{} has blocks that overlap, which only MPI_MODE_RDONLY allows", name);
  }
  return found;
}

struct HintList {
  explicit HintList(const Info& info) : entries(info.entries()) {
    for (const auto& [key, value] : entries) hints.push_back({key.c_str(), value.c_str()});
  }

  std::vector<Info::Entry> entries;
  std::vector<weft_io_hint> hints;
};

Result<Bytes> ask(int (*call)(weft_io_file*, Bytes*), weft_io_file* file) {
  Bytes answer = 0;
  WEFT_TRY(plugin_outcome(call(file, &answer)));
  return answer;
}

}  // namespace

constinit HandleTable<File> files;

ErrorScope& no_file() {
  static ErrorScope& scope = []() -> ErrorScope& {
    initial_error_handler();
    Ref<ErrorScope> made = make<ErrorScope>();
    made->set_error_handler(error_handlers.find(reinterpret_cast<std::uintptr_t>(MPI_ERRORS_RETURN)));
    return *made.detach();
  }();
  return scope;
}

Result<Ref<File>> File::open(Communicator& communicator, std::string_view name, int mode, const Info& hints) {
  WEFT_TRY(communicator.check_intra());
  const ContextBlock contexts = WEFT_TRY(next_contexts(communicator));
  Ref<File> file = make<File>(contexts, communicator, *WEFT_TRY(io_calls()), mode);
  file->name_ = name;
  file->set_error_handler(no_file().error_handler());
  const Datatype& byte = named_type(MPI_BYTE);
  file->view_ = {0, &byte, &byte, WEFT_TRY(find_representation("native")), 1, &byte};
  const HintList list(hints);
  Bytes start = 0;
  const Result<> opened =
      plugin_outcome(file->calls_.open(file.get(), file->name_.c_str(), mode, check_opening(name, mode).error().code,
                                       list.hints.data(), std::ssize(list.hints), &file->state_, &start));
  file->finish_opening();
  if (!opened) {
    file->PluginTeam::close();
    return opened.error();
  }
  file->pointer_ = start;
  return file;
}

Result<> File::remove(std::string_view name) {
  WEFT_TRY(check_name(name));
  return plugin_outcome(WEFT_TRY(io_calls())->remove(std::string(name).c_str()));
}

Result<> File::close() {
  if (split_) abandon(RequestPool::at(split_->request));
  const Result<> closed = plugin_outcome(calls_.close(std::exchange(state_, nullptr)));
  PluginTeam::close();
  return closed;
}

Result<> File::check_writable() const {
  if ((mode_ & MPI_MODE_RDONLY) == 0) return {};
  return fail(MPI_ERR_READ_ONLY, "\"{}\" was opened with MPI_MODE_RDONLY", name_);
}

Result<> File::check_seekable() const {
  if ((mode_ & MPI_MODE_SEQUENTIAL) == 0) return {};
  return fail(MPI_ERR_UNSUPPORTED_OPERATION,
              "\"{}\" was opened with MPI_MODE_SEQUENTIAL, which allows only accesses at the shared pointer", name_);
}

Result<> File::check_length(Bytes length) const {
  if (length < 0) return fail(MPI_ERR_ARG, "size is {}, but must not be negative", length);
  WEFT_TRY(check_seekable());
  return check_writable();
}

Result<Bytes> File::to_bytes(Count offset) const {
  Bytes bytes = 0;
  if (offset < 0) return fail(MPI_ERR_ARG, "the offset is {}, but must not be negative", offset);
  if (__builtin_mul_overflow(offset, view_.unit, &bytes)) {
    return fail(MPI_ERR_ARG, "the offset is {}, and so many elements of {} bytes fit no file", offset, view_.unit);
  }
  return bytes;
}

Result<> File::agree(Error refusal, std::int64_t value, const char* subject) {
  return plugin_outcome(calls_.agree(state_, refusal.code, value, subject));
}

Result<Ref<Info>> File::hints() const {
  struct Asker {
    Ref<Info> info = make<Info>();
    int error_class = MPI_SUCCESS;
  } asker;
  const auto take = [](void* given, const char* key, const char* value) {
    auto& [info, error_class] = *static_cast<Asker*>(given);
    const auto set = [&, &into = *info] { return into.set(key, value), Result<>(); };
    if (error_class == MPI_SUCCESS) error_class = serve(set);
  };
  WEFT_TRY(plugin_outcome(calls_.get_hints(state_, take, &asker)));
  WEFT_TRY(plugin_outcome(asker.error_class));
  if (name_.size() < MPI_MAX_INFO_VAL) asker.info->set("filename", name_);
  describe_memory_kinds(group().session(), *asker.info);
  return asker.info;
}

Result<Bytes> File::file_size() const { return ask(calls_.get_size, state_); }

Result<Count> File::position() const {
  WEFT_TRY(check_seekable());
  return pointer_ / view_.unit;
}

Result<Count> File::shared_position() const { return WEFT_TRY(ask(calls_.get_shared_pointer, state_)) / view_.unit; }

Result<Bytes> File::locate(Count offset) const {
  Bytes position = 0;
  WEFT_TRY(plugin_outcome(calls_.locate(state_, WEFT_TRY(to_bytes(offset)), &position)));
  return position;
}

Result<Bytes> File::seek_target(Count offset, int whence, Result<Count> (File::*current)() const) const {
  WEFT_TRY(check_seekable());
  Count origin = 0;
  if (whence == MPI_SEEK_CUR) {
    origin = WEFT_TRY((this->*current)());
  } else if (whence == MPI_SEEK_END) {
    const Bytes end = WEFT_TRY(ask(calls_.get_end, state_));
    origin = end / view_.unit + (end % view_.unit > 0 ? 1 : 0);
  } else if (whence != MPI_SEEK_SET) {
    return fail(MPI_ERR_ARG, "whence is {}, which is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
  }
  Count target = 0;
  if (__builtin_add_overflow(origin, offset, &target) || target < 0) {
    return fail(MPI_ERR_ARG, "an offset of {} from {} leads outside the view", offset, origin);
  }
  return to_bytes(target);
}

Result<> File::seek(Count offset, int whence) {
  pointer_ = WEFT_TRY(seek_target(offset, whence, &File::position));
  return {};
}

Result<> File::seek_shared(Count offset, int whence) {
  WEFT_TRY(agree({}, whence, "whence"));
  Result<Bytes> target = seek_target(offset, whence, &File::shared_position);
  WEFT_TRY(agree(target.error(), offset, "offset"));
  return plugin_outcome(calls_.set_shared_pointer(state_, *target));
}

Result<FileView> File::make_view(Bytes displacement, const Datatype& elementary_type, const Datatype& file_type,
                                 std::string_view representation) const {
  if (split_) return fail(MPI_ERR_OTHER, "a split collective on the file has begun and not ended");
  const bool sequential = (mode_ & MPI_MODE_SEQUENTIAL) != 0;
  if (sequential != (displacement == MPI_DISPLACEMENT_CURRENT) || displacement < MPI_DISPLACEMENT_CURRENT) {
    return fail(MPI_ERR_ARG, "the displacement is {}, but {}", displacement,
                sequential ? "MPI_MODE_SEQUENTIAL needs MPI_DISPLACEMENT_CURRENT" : "must not be negative");
  }
  FileView view{sequential ? WEFT_TRY(locate(WEFT_TRY(shared_position()))) : displacement, &elementary_type, &file_type,
                WEFT_TRY(find_representation(representation))};
  TypesInFile types(*view.representation);
  const Ref<const Datatype> elementary_in_file = WEFT_TRY(types.translate(elementary_type));
  view.unit = elementary_in_file->size();
  view.type_in_file = WEFT_TRY(types.translate(file_type));
  if (view.unit == 0) return fail(MPI_ERR_TYPE, "etype has no data");
  if (view.type_in_file->size() % view.unit != 0) {
    return fail(MPI_ERR_TYPE, "filetype has {} bytes, so it is not made of etype, which has {}",
                view.type_in_file->size(), view.unit);
  }
  const bool writable = (mode_ & MPI_MODE_RDONLY) == 0;
  WEFT_TRY(survey_order(*elementary_in_file, "etype", writable));
  view.survey = WEFT_TRY(survey_order(*view.type_in_file, "filetype", writable));
  return view;
}

Result<> File::set_view(Bytes displacement, const Datatype& elementary_type, const Datatype& file_type,
                        std::string_view representation, const Info& hints) {
  // The displacement is where the shared pointer comes to rest.
  if ((mode_ & MPI_MODE_SEQUENTIAL) != 0) WEFT_TRY(agree({}));
  Result<FileView> view = make_view(displacement, elementary_type, file_type, representation);
  WEFT_TRY(agree(view.error(), static_cast<std::int64_t>(std::hash<std::string_view>()(representation)), "datarep"));
  view_ = view.take();
  pointer_ = 0;
  const weft_io_view given{view_.displacement, to_plugin(*view_.type_in_file), view_.survey.runs,
                           view_.survey.ascending ? 1 : 0};
  WEFT_TRY(plugin_outcome(calls_.set_view(state_, &given)));
  return pass_hints(hints);
}

Result<> File::pass_hints(const Info& hints) {
  const HintList list(hints);
  return plugin_outcome(calls_.set_hints(state_, list.hints.data(), std::ssize(list.hints)));
}

Result<> File::set_hints(const Info& hints) {
  WEFT_TRY(agree({}));
  return pass_hints(hints);
}

Result<> File::set_atomic(bool atomic) {
  WEFT_TRY(agree({}, atomic ? 1 : 0, "flag"));
  calls_.set_atomic(state_, atomic ? 1 : 0);
  atomic_ = atomic;
  return {};
}

Result<> File::resize(Bytes length) {
  WEFT_TRY(agree(check_length(length).error(), length, "size"));
  return plugin_outcome(calls_.set_size(state_, length));
}

Result<> File::preallocate(Bytes length) {
  WEFT_TRY(agree(check_length(length).error(), length, "size"));
  return plugin_outcome(calls_.preallocate(state_, length));
}

Result<> File::sync() { return plugin_outcome(calls_.sync(state_)); }

}  // namespace weft
