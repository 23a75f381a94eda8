// Outbox gathers the records for one rank into few messages, and keeps those for which there is no room yet.
#pragma once

#include "plugins/onesided/record.hpp"
#include "plugins/onesided/station.hpp"

namespace weft::onesided {

// It holds no memory while it is empty.
class Outbox {
 public:
  Outbox(Station& station, int rank) : station_(station), rank_(rank) {}

  // After this, adding such a record cannot fail.
  void make_room(const Heading& heading) {
    if (parcels_.empty() || parcels_.back().size + size_of(heading) > WEFT_LONGEST_ACTIVE_MESSAGE) begin_parcel();
  }
  // Gives the place of the body.
  std::byte* add(const Heading& heading) {
    make_room(heading);
    Parcel& parcel = parcels_.back();
    std::byte* body = write(parcel.bytes.data() + parcel.size, heading);
    parcel.size += size_of(heading);
    return body;
  }

  // Sends what there is room for. Says whether anything left.
  bool send();
  bool empty() const { return parcels_.empty(); }
  std::size_t parcels() const { return parcels_.size(); }

  static Bytes size_of(const Heading& heading) { return Bytes{sizeof heading} + heading.size; }

 private:
  void begin_parcel();

  Station& station_;
  int rank_;
  std::list<Parcel> parcels_;
};

}  // namespace weft::onesided
