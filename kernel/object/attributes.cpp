#include "kernel/object/attributes.hpp"

#include <algorithm>
#include <mutex>

namespace weft {
namespace {

// One lock for all attribute sets keeps their owners small. It is never held across a callback.
constinit std::mutex attribute_mutex;

int number(const Keyval& key) { return static_cast<int>(key.handle()); }

Result<> check_callback(int code, const char* which, int keyval) {
  if (code == MPI_SUCCESS) return {};
  return fail(code, "the {} callback of attribute key {} returned error code {}", which, keyval, code);
}

}  // namespace

constinit HandleTable<Keyval> keyvals;

Attributes::~Attributes() {
  for (const Attribute& attribute : attributes_) keyvals.withdraw(*attribute.key);
}

std::optional<void*> Attributes::get(const Keyval& key) const {
  const std::lock_guard lock(attribute_mutex);
  const auto attribute = std::ranges::find(attributes_, &key, &Attribute::key);
  if (attribute == attributes_.end()) return std::nullopt;
  return attribute->value;
}

Result<> Attributes::set(const Object& owner, Keyval& key, void* value) {
  const Ref<Keyval> alive(&key);
  WEFT_TRY(erase(owner, key));
  return append(key, value);
}

Result<> Attributes::erase(const Object& owner, Keyval& key) {
  const std::optional<void*> value = get(key);
  if (!value) return {};
  const Ref<Keyval> alive(&key);
  if (key.on_delete) {
    const int keyval = number(key);
    WEFT_TRY(check_callback(key.on_delete(owner.handle(), keyval, *value, key.state), "delete", keyval));
  }
  if (take(key)) keyvals.withdraw(key);
  return {};
}

Result<> Attributes::copy_to(const Object& owner, Attributes& duplicate) const {
  std::vector<Ref<Keyval>> keys;
  {
    const std::lock_guard lock(attribute_mutex);
    for (const Attribute& attribute : attributes_) {
      if (attribute.key->on_copy) keys.emplace_back(attribute.key);
    }
  }
  for (const Ref<Keyval>& key : keys) {
    // An earlier callback may have deleted it.
    const std::optional<void*> value = get(*key);
    if (!value) continue;
    std::optional<void*> copy;
    const int keyval = number(*key);
    WEFT_TRY(check_callback(key->on_copy(owner.handle(), keyval, key->state, *value, copy), "copy", keyval));
    if (copy) WEFT_TRY(duplicate.append(*key, *copy));
  }
  return {};
}

Result<> Attributes::clear(const Object& owner) {
  while (const Ref<Keyval> key = newest_key()) WEFT_TRY(erase(owner, *key));
  return {};
}

Result<> Attributes::append(Keyval& key, void* value) {
  const std::lock_guard lock(attribute_mutex);
  // Another thread, or the old value's callback, may have set the key meanwhile.
  if (const auto attribute = std::ranges::find(attributes_, &key, &Attribute::key); attribute != attributes_.end()) {
    attribute->value = value;
    return {};
  }
  WEFT_TRY(keyvals.publish(key));
  attributes_.push_back({&key, value});
  return {};
}

std::optional<Attributes::Attribute> Attributes::take(const Keyval& key) {
  const std::lock_guard lock(attribute_mutex);
  const auto place = std::ranges::find(attributes_, &key, &Attribute::key);
  if (place == attributes_.end()) return std::nullopt;
  const Attribute attribute = *place;
  attributes_.erase(place);
  return attribute;
}

Ref<Keyval> Attributes::newest_key() const {
  const std::lock_guard lock(attribute_mutex);
  return attributes_.empty() ? nullptr : attributes_.back().key;
}

}  // namespace weft
