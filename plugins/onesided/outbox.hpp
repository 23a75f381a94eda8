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

  // Sends what there is room for. Says whether anything left. `more` promises that another message follows soon.
  bool send(bool more = false);
  // Sends what ends with the record of a fence, in the letter if that holds all there has been since the last one.
  // Says whether it did use the letter. Only for a neighbour.
  bool send_to_fence(Letter& letter, std::uint64_t fence);
  bool empty() const { return parcels_.empty(); }
  std::size_t parcels() const { return parcels_.size(); }

  static Bytes size_of(const Heading& heading) { return Bytes{sizeof heading} + heading.size; }

 private:
  void begin_parcel();
  void drop_first_parcel();

  Station& station_;
  int rank_;
  bool sent_since_fence_ = false;
  std::list<Parcel> parcels_;
};

}  // namespace weft::onesided
