#include "kernel/object/attributes.hpp"

#include <algorithm>
#include <memory>
#include <mutex>

#include "kernel/object/boxed_integer.hpp"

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
  for (const Attribute& attribute : attributes_) {
    release_box(attribute.value);
    keyvals.withdraw(*attribute.key);
  }
}

std::optional<void*> Attributes::get(const Keyval& key) const {
  const std::lock_guard lock(attribute_mutex);
  const auto attribute = std::ranges::find(attributes_, &key, &Attribute::key);
  if (attribute == attributes_.end()) return std::nullopt;
  return attribute->value;
}

Result<> Attributes::set(const Object& owner, Keyval& key, void* value) {
  // The old value may have the last hold on the key's handle, which must not change.
  WEFT_TRY(keyvals.publish(key));
  const auto release = [](Keyval* held) { keyvals.withdraw(*held); };
  const std::unique_ptr<Keyval, decltype(release)> hold(&key);
  WEFT_TRY(erase(owner, key));
  return append(key, value);
}

Result<> Attributes::erase(const Object& owner, Keyval& key) {
  const std::optional<void*> value = begin_deletion(key);
  if (!value) return {};
  const int keyval = number(key);
  int code = MPI_SUCCESS;
  try {
    if (key.on_delete) code = key.on_delete(owner.handle(), keyval, *value, key.state);
  } catch (...) {
    end_deletion(key, false);
    throw;
  }
  end_deletion(key, code == MPI_SUCCESS);
  return check_callback(code, "delete", keyval);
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
  const auto is_live = [&](const Attribute& attribute) { return attribute.key == &key && !attribute.deleting; };
  if (const auto attribute = std::ranges::find_if(attributes_, is_live); attribute != attributes_.end()) {
    hold_box(value);
    release_box(std::exchange(attribute->value, value));
    return {};
  }
  WEFT_TRY(keyvals.publish(key));
  attributes_.push_back({&key, value});
  hold_box(value);
  return {};
}

std::optional<void*> Attributes::begin_deletion(const Keyval& key) {
  const std::lock_guard lock(attribute_mutex);
  const auto attribute = std::ranges::find(attributes_, &key, &Attribute::key);
  if (attribute == attributes_.end() || std::exchange(attribute->deleting, true)) return std::nullopt;
  return attribute->value;
}

void Attributes::end_deletion(Keyval& key, bool deleted) {
  const std::lock_guard lock(attribute_mutex);
  const auto attribute = std::ranges::find(attributes_, &key, &Attribute::key);
  attribute->deleting = false;
  if (!deleted) return;
  release_box(attribute->value);
  attributes_.erase(attribute);
  keyvals.withdraw(key);
}

Ref<Keyval> Attributes::newest_key() const {
  const std::lock_guard lock(attribute_mutex);
  const auto newest = std::ranges::find(attributes_.rbegin(), attributes_.rend(), false, &Attribute::deleting);
  return newest == attributes_.rend() ? nullptr : newest->key;
}

}  // namespace weft
