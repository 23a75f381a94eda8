#include "plugins/onesided/outbox.hpp"

namespace weft::onesided {
namespace {

// Enough for an epoch with the neighbours of a three-dimensional stencil.
constexpr std::size_t most_spare_parcels = 32;

}  // namespace

bool Outbox::send() {
  bool moved = false;
  std::list<Parcel>& spare = station_.spare_parcels;
  while (!parcels_.empty()) {
    Parcel& parcel = parcels_.front();
    if (services.active->tell(station_.port, rank_, parcel.bytes.data(), parcel.size) == 0) break;
    moved = true;
    parcel.size = 0;
    spare.splice(spare.begin(), parcels_, parcels_.begin());
    if (spare.size() > most_spare_parcels) spare.pop_back();
  }
  return moved;
}

void Outbox::begin_parcel() {
  send();
  std::list<Parcel>& spare = station_.spare_parcels;
  if (spare.empty()) spare.emplace_back();
  parcels_.splice(parcels_.end(), spare, spare.begin());
}

}  // namespace weft::onesided
