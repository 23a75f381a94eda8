#include "plugins/transport/tcp/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "plugins/transport/tcp/handshake.hpp"

namespace weft::tcp {
namespace {

constexpr std::size_t version_4_offset = 12;
constexpr Ip all_of_version_4{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}, 8 * version_4_offset};

// Each list is its length in one byte, then its items.
template <class List>
void put(std::string& bytes, const List& list) {
  bytes += static_cast<char>(list.size());
  bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
}

template <class List>
bool take(std::string_view& bytes, List& list) {
  if (bytes.empty()) return false;
  list.resize(static_cast<std::uint8_t>(bytes[0]));
  const std::size_t size = list.size() * sizeof list[0];
  if (bytes.size() <= size) return false;
  bytes.copy(reinterpret_cast<char*>(list.data()), size, 1);
  bytes.remove_prefix(1 + size);
  return true;
}

}  // namespace

Ip Ip::from(int family, const void* raw) {
  Ip ip{all_of_version_4.bytes};
  const std::size_t offset = family == AF_INET ? version_4_offset : 0;
  std::memcpy(&ip.bytes[offset], raw, ip.bytes.size() - offset);
  return ip;
}

std::optional<Ip> Ip::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const int family = text.find(':') == std::string_view::npos ? AF_INET : AF_INET6;
  in6_addr raw{};
  if (inet_pton(family, std::string(text.substr(0, slash)).c_str(), &raw) != 1) return {};
  Ip ip = from(family, &raw);
  if (slash == std::string_view::npos) return ip;
  std::uint8_t length = 0;
  const auto [end, error] = std::from_chars(text.begin() + slash + 1, text.end(), length);
  const int prefix = length + (family == AF_INET ? all_of_version_4.prefix : 0);
  if (error != std::errc{} || end != text.end() || prefix > ip.prefix) return {};
  ip.prefix = prefix;
  return ip;
}

bool Ip::is_version_4() const { return all_of_version_4.network_has(*this); }

bool Ip::is_loopback() const { return parse("127.0.0.0/8")->network_has(*this) || *this == parse("::1"); }

bool Ip::network_has(const Ip& other) const {
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const int shared_bits = std::clamp(prefix - 8 * static_cast<int>(index), 0, 8);
    if ((bytes[index] ^ other.bytes[index]) >> (8 - shared_bits) != 0) return false;
  }
  return true;
}

std::string Ip::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return is_version_4() ? inet_ntop(AF_INET, &bytes[version_4_offset], text.data(), text.size())
                        : inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

std::string Address::encode() const {
  std::string bytes(1, protocol_version);
  put(bytes, host);
  put(bytes, ports);
  put(bytes, ips);
  return bytes;
}

std::optional<Address> Address::decode(std::string_view bytes) {
  if (!bytes.starts_with(protocol_version)) return {};
  bytes.remove_prefix(1);
  Address address;
  if (!take(bytes, address.host) || !take(bytes, address.ports) || !take(bytes, address.ips)) return {};
  if (!bytes.empty() || address.ips.empty()) return {};
  return address;
}

std::vector<Ip> dialling_order(std::vector<Ip> theirs, const std::vector<Ip>& ours) {
  enum class Prospect { neighbour, routed, also_ours };
  std::ranges::stable_sort(theirs, {}, [&](const Ip& ip) {
    if (std::ranges::count(ours, ip) > 0) return Prospect::also_ours;
    const bool near = std::ranges::any_of(ours, [&](const Ip& own) { return own.network_has(ip); });
    return near ? Prospect::neighbour : Prospect::routed;
  });
  return theirs;
}

}  // namespace weft::tcp
