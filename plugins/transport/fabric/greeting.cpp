#include "plugins/transport/fabric/greeting.hpp"

#include <sodium.h>

namespace weft::fabric {
namespace {

// Its first byte keeps an address from passing for a greeting.
enum class Subject : char { address = 'a', greeting = 'g' };

using Signature = std::array<unsigned char, crypto_auth_hmacsha256_BYTES>;
static_assert(crypto_auth_hmacsha256_KEYBYTES == WEFT_SECRET_SIZE);

template <class Plain>
std::string text_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Plain>
bool take(std::string_view& bytes, Plain& value) {
  if (bytes.size() < sizeof value) return false;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return true;
}

std::string sign(Subject subject, std::string bytes, const Secret& secret) {
  bytes.insert(0, text_of(subject));
  Signature signature{};
  crypto_auth_hmacsha256(signature.data(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                         secret.data());
  return text_of(signature) + bytes;
}

bool verify(Subject subject, std::string_view& bytes, const Secret& secret) {
  Signature signature{};
  Subject found{};
  return take(bytes, signature) &&
         crypto_auth_hmacsha256_verify(signature.data(), reinterpret_cast<const unsigned char*>(bytes.data()),
                                       bytes.size(), secret.data()) == 0 &&
         take(bytes, found) && found == subject;
}

}  // namespace

std::uint64_t random_word() {
  std::uint64_t word = 0;
  randombytes_buf(&word, sizeof word);
  return word;
}

std::string Whereabouts::encode(const Secret& secret) const {
  return sign(Subject::address, text_of(incarnation) + desk, secret);
}

std::optional<Whereabouts> Whereabouts::decode(std::string_view bytes, const Secret& secret) {
  Whereabouts found;
  if (!verify(Subject::address, bytes, secret) || !take(bytes, found.incarnation)) return {};
  found.desk = bytes;
  return found;
}

std::string Greeting::encode(const Secret& secret) const {
  return sign(Subject::greeting,
              text_of(fields) + text_of(from.incarnation) + text_of(from.desk.size()) + from.desk + text, secret);
}

std::optional<Greeting> Greeting::decode(std::string_view bytes, const Secret& secret) {
  Greeting found;
  std::size_t desk_size = 0;
  if (!verify(Subject::greeting, bytes, secret) || !take(bytes, found.fields) || !take(bytes, found.from.incarnation) ||
      !take(bytes, desk_size) || desk_size > bytes.size()) {
    return {};
  }
  found.from.desk = bytes.substr(0, desk_size);
  found.text = bytes.substr(desk_size);
  return found;
}

}  // namespace weft::fabric
