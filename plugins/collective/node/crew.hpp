// Crew is one rank's state for a series of collectives. It picks the way for each from what all ranks know.
#pragma once

#include "plugins/collective/node/chaining.hpp"
#include "plugins/collective/node/combining.hpp"
#include "plugins/collective/node/copying.hpp"
#include "plugins/collective/node/pairing.hpp"
#include "plugins/collective/node/relaying.hpp"

struct weft_crew {};

namespace weft::node {

class Crew : public weft_crew {
 public:
  Crew(const Arena& arena, int rank, const Tuning& tuning, Alarm alarm);
  Crew(const Crew&) = delete;

  // As the calls of a mover.
  static int begin(weft_crew* crew, weft_operation* operation, unsigned circumstances);
  static int advance(weft_crew* crew, unsigned circumstances);
  static void skip(weft_crew* crew, std::uint64_t number);

 private:
  enum class Way : std::uint8_t { pairing, copying, combining, chaining, relaying };

  weft_headway begin_general();
  bool choose();
  bool choose_for_reduction();
  bool choose_for_scan();
  weft_headway step();
  weft_headway run_out_of_memory();

  Task task_;
  Way way_ = Way::pairing;
  std::uint32_t looks_ = 0;
  Tuning tuning_;
  Pairing pairing_{task_, tuning_};
  Copying copying_{task_, tuning_};
  Combining combining_{task_, tuning_};
  Chaining chaining_{task_, tuning_};
  Relaying relaying_{task_, tuning_};
};

}  // namespace weft::node
