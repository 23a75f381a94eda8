// Hints are what the program has asked for and this plugin does. They are plain bytes: all ranks use those of rank 0.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "plugins/io/posix/services.hpp"

namespace weft::posix {

enum class Choice : std::uint8_t { automatic, enable, disable };

struct Hints {
  // A key that is unknown, or a value that makes no sense, is ignored, as the standard has it.
  void set(std::string_view key, std::string_view value);
  void set(std::span<const weft_io_hint> hints);
  // As KEY=VALUE, separated by spaces.
  void set_listed(std::string_view list);
  // Fills in what has not been asked for.
  void suit(bool local_file_system, Bytes file_block_size);
  void describe(const weft_team& team, const std::function<void(const char*, const std::string&)>& take) const;

  int aggregator_count(const weft_team& team) const;
  // One of POSIX_FADV_.
  int advice() const;

  Choice collective_reads = Choice::automatic;
  Choice collective_writes = Choice::automatic;
  Choice sieved_reads = Choice::automatic;
  bool sieved_writes = false;  // safe only if nothing writes to the file but through this open
  Bytes collective_buffer = 0;
  Bytes sieve_buffer = 0;
  Count aggregators = 0;  // 0 leaves it to aggregator_count
  Bytes stripe = 0;
  int permissions = -1;
  std::array<char, 128> access_style{};
  bool local = false;  // see Storage::local
};

}  // namespace weft::posix
