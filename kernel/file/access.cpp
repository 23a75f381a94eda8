#include "kernel/file/access.hpp"

#include "kernel/messaging/point_to_point.hpp"
#include "kernel/offer/conversions.hpp"

namespace weft {
namespace {

weft_io_place place_of(const Manner& manner) {
  if (manner.place != Manner::at_shared_pointer) return WEFT_AT_OFFSET;
  return manner.company == Manner::together ? WEFT_IN_RANK_ORDER : WEFT_AT_SHARED_POINTER;
}

// Tells the six pairs of split calls apart.
int kind_of(const Manner& manner) { return 2 * manner.place + manner.direction; }

}  // namespace

FileAccess::FileAccess(File& file, const Manner& manner)
    : file_(file),
      order_{.place = place_of(manner),
             .writes = manner.direction == Manner::write ? 1 : 0,
             .collective = manner.company == Manner::together ? 1 : 0} {}

Result<Buffer> FileAccess::convert(const FileData& data) {
  const Buffer given = WEFT_TRY(data.bytes);
  const Representation& representation = *file_.view_.representation;
  if (given.size() == 0 || !Conversion::is_needed(representation, order_.writes != 0)) {
    layout_ = given.layout();
    return given;
  }
  return conversion_.emplace(representation, data.address, data.count, named_type(data.type))
      .prepare(order_.writes != 0);
}

// The order keeps its empty data unless all is well.
Result<> FileAccess::prepare(const FileData& data, const Manner& manner) {
  if (manner.direction == Manner::write) {
    WEFT_TRY(file_.check_writable());
  } else if ((file_.mode_ & MPI_MODE_WRONLY) != 0) {
    return fail(MPI_ERR_ACCESS, "\"{}\" was opened with MPI_MODE_WRONLY", file_.name_);
  }
  if (manner.place != Manner::at_shared_pointer) WEFT_TRY(file_.check_seekable());
  if (manner.place == Manner::at_offset) order_.offset = WEFT_TRY(file_.to_bytes(manner.offset));
  const Buffer bytes = WEFT_TRY(convert(data));
  if (bytes.size() % file_.view_.unit != 0) {
    return fail(MPI_ERR_TYPE,
                "the data takes {} bytes in the file, so it is not made of the view's etype, which has {}",
                bytes.size(), file_.view_.unit);
  }
  if (manner.place == Manner::at_own_pointer) order_.offset = file_.pointer_.fetch_add(bytes.size());
  order_.data = to_plugin(bytes);
  return {};
}

Result<> FileAccess::conclude(Status* status) {
  const Bytes size = conversion_ ? WEFT_TRY(conversion_->conclude(order_.writes != 0, moved_)) : moved_;
  describe(status, any_source, any_tag, size);
  return {};
}

Result<> FileAccess::perform(File& file, const FileData& data, const Manner& manner, Status* status) {
  describe(status, any_source, any_tag, 0);
  FileAccess access(file, manner);
  const Result<> prepared = access.prepare(data, manner);
  if (!prepared && manner.company == Manner::alone) return prepared;
  access.order_.refusal = prepared.error().code;
  WEFT_TRY(plugin_outcome(file.calls_.access(file.state_, &access.order_, &access.moved_)));
  return access.conclude(status);
}

void FileAccess::complete(void* access, int error_class, Bytes moved) noexcept {
  FileAccess& self = *static_cast<FileAccess*>(access);
  self.moved_ = moved;
  self.error_class_ = error_class;
  if (error_class != MPI_SUCCESS) serve([&] { return self.failure_ = last_failure(), Result<>(); });
  Lane& lane = self.file_.lane();
  const std::lock_guard lock(lane);
  self.done_ = true;
  lane.announce();
}

Result<> FileAccess::finish(Status& status) {
  return error_class_ != MPI_SUCCESS ? fail(error_class_, "{}", failure_) : conclude(&status);
}

// A collective that is refused here still takes its turn, so that the other ranks' requests end, and with the error.
Result<Handle> FileAccess::hand_over(std::unique_ptr<FileAccess> access, Result<> prepared) {
  if (!prepared && access->order_.collective == 0) return prepared.error();
  FileAccess& self = *access;
  self.order_.refusal = prepared.error().code;
  const Handle request = WEFT_TRY(weft::launch(self.file_, std::move(access)));
  self.file_.calls_.start(self.file_.state_, &self.order_, complete, &self);
  if (prepared) return request;
  abandon(RequestPool::at(request));
  return prepared.error();
}

Result<Handle> FileAccess::launch(File& file, const FileData& data, const Manner& manner) {
  auto access = std::make_unique<FileAccess>(file, manner);
  const Result<> prepared = access->prepare(data, manner);
  return hand_over(std::move(access), prepared);
}

Result<> FileAccess::begin(File& file, const FileData& data, const Manner& manner) {
  const Handle request = WEFT_TRY(
      !file.split_ ? launch(file, data, manner)
                   : hand_over(std::make_unique<FileAccess>(file, manner),
                               fail(MPI_ERR_OTHER, "another split collective on the file has begun and not ended")));
  file.split_ = {request, kind_of(manner)};
  return {};
}

Result<> FileAccess::end(File& file, const Manner& manner, Status* status) {
  if (!file.split_ || file.split_->kind != kind_of(manner)) {
    return fail(MPI_ERR_OTHER, "no split collective of this kind has begun on the file");
  }
  const Handle request = file.split_->request;
  file.split_.reset();
  return weft::conclude(RequestPool::at(request), status);
}

}  // namespace weft
