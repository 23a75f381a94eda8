#include "plugins/onesided/outbox.hpp"

namespace weft::onesided {
namespace {

// Enough for an epoch with the neighbours of a three-dimensional stencil.
constexpr std::size_t most_spare_parcels = 32;

}  // namespace

bool Outbox::send(bool more) {
  bool moved = false;
  for (; !parcels_.empty(); drop_first_parcel()) {
    const Parcel& parcel = parcels_.front();
    if (services.active->tell(station_.port, rank_, parcel.bytes.data(), parcel.size, more || parcels_.size() > 1) == 0)
      break;
    moved = sent_since_fence_ = true;
  }
  return moved;
}

bool Outbox::send_to_fence(Letter& letter, std::uint64_t fence) {
  const Parcel& parcel = parcels_.front();
  const bool by_letter = !sent_since_fence_ && parcels_.size() == 1 && parcel.size <= std::ssize(letter.records);
  if (by_letter) {
    // Word by word, as they were stored: a wider load would wait for those stores to leave the processor.
    for (Bytes at = 0; at < parcel.size; at += sizeof(std::uint64_t)) {
      std::memcpy(&letter.records[at], &parcel.bytes[at], sizeof(std::uint64_t));
    }
    letter.stamp.store(fence * Letter::stamps_per_fence + parcel.size, std::memory_order_release);
    drop_first_parcel();
  }
  send();
  sent_since_fence_ = false;
  return by_letter;
}

void Outbox::drop_first_parcel() {
  std::list<Parcel>& spare = station_.spare_parcels;
  parcels_.front().size = 0;
  spare.splice(spare.begin(), parcels_, parcels_.begin());
  if (spare.size() > most_spare_parcels) spare.pop_back();
}

void Outbox::begin_parcel() {
  if (!parcels_.empty()) send(true);
  std::list<Parcel>& spare = station_.spare_parcels;
  if (spare.empty()) spare.emplace_back();
  parcels_.splice(parcels_.end(), spare, spare.begin());
}

}  // namespace weft::onesided
