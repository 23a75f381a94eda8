// Address is what a process publishes so that others can dial it: its host's IP addresses and each lane's port.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::tcp {

// An IP address and the length of its network's prefix. IPv4 is held in its IPv6 form, ::ffff:a.b.c.d.
struct Ip {
  std::array<std::uint8_t, 16> bytes{};
  std::uint8_t prefix = 128;

  // "10.0.0.1", "10.0.0.0/8" or "fd00::/64".
  static std::optional<Ip> parse(std::string_view text);
  // `raw` is an in_addr or an in6_addr.
  static Ip from(int family, const void* raw);

  bool is_version_4() const;
  bool is_loopback() const;
  bool network_has(const Ip& other) const;
  bool operator==(const Ip& other) const { return bytes == other.bytes; }
  std::string text() const;
};

struct Address {
  // What fits in WEFT_LARGEST_ADDRESS.
  static constexpr std::size_t most_lanes = 64;
  static constexpr std::size_t most_ips = 32;

  std::string host;
  std::vector<std::uint16_t> ports;
  std::vector<Ip> ips;

  std::string encode() const;
  static std::optional<Address> decode(std::string_view bytes);
};

// The order in which to try a peer's IPs. Those that this host has too, as every docker0 does, come last.
std::vector<Ip> dialling_order(std::vector<Ip> theirs, const std::vector<Ip>& ours);

}  // namespace weft::tcp
