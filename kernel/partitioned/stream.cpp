#include "kernel/partitioned/stream.hpp"

#include <atomic>
#include <climits>

#include "kernel/request/life_cycle.hpp"

namespace weft {
namespace {

constinit std::atomic<unsigned> streams_named = 0;

class Pairing final : public Operation {
 public:
  // It sends `stream` to the addressee, if there is one, and otherwise receives it.
  Pairing(Envelope envelope, ProcessName addressee, Tag stream)
      : envelope_(envelope), addressee_(addressee), stream_(stream) {}
  Pairing(Envelope envelope, Ref<StreamName> heard) : envelope_(envelope), heard_(std::move(heard)) {}

  Result<> start(Lane& lane) override {
    const Buffer buffer(&stream_, sizeof stream_);
    message_ = heard_ ? &lane.receive(buffer, envelope_) : lane.send(buffer, addressee_, envelope_);
    return {};
  }

  Progress advance(Lane& lane, Driver /*driver*/) override {
    int error = MPI_SUCCESS;
    if (!reap(lane, message_, error)) return Progress::none;
    if (heard_) heard_->error = error;
    if (heard_ && error == MPI_SUCCESS) heard_->tag = stream_;
    return Progress::done;
  }

 private:
  Envelope envelope_;
  ProcessName addressee_{};
  Tag stream_{};
  Ref<StreamName> heard_;
  Request* message_ = nullptr;
};

Result<> let_run(Endpoint& endpoint, std::unique_ptr<Operation> operation) {
  abandon(RequestPool::at(WEFT_TRY(launch(endpoint, std::move(operation)))));
  return {};
}

}  // namespace

std::optional<Buffer> Partitions::slice(Bytes offset, Bytes length) const {
  const Bytes unit = layout_ ? layout_->size() : 1;
  if (offset + length > size() || offset % unit != 0 || length % unit != 0) return {};
  return whole_.part(offset, length);
}

Result<> Partitions::check(int partition) const {
  if (partition >= 0 && partition < count_) return {};
  return fail(MPI_ERR_ARG, "partition is {}, but the request has {} partitions", partition, count_);
}

Result<Tag> name_stream(Endpoint& endpoint, Rank to, Tag tag) {
  const Tag stream{static_cast<int>(streams_named++ % INT_MAX)};
  const Envelope envelope = strand_envelope(endpoint, Strand::pairing, endpoint.rank(), tag);
  WEFT_TRY(let_run(endpoint, std::make_unique<Pairing>(envelope, endpoint.peers().member(to), stream)));
  return stream;
}

Result<Ref<StreamName>> await_stream(Endpoint& endpoint, Rank from, Tag tag) {
  auto heard = make<StreamName>();
  WEFT_TRY(let_run(endpoint, std::make_unique<Pairing>(strand_envelope(endpoint, Strand::pairing, from, tag), heard)));
  return heard;
}

}  // namespace weft
