// Attributes are the values that a program caches on a communicator, a datatype or a window, each under a Keyval.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "kernel/object/handle_table.hpp"
#include "kernel/object/kind.hpp"

namespace weft {

// The program's functions, which a binding has adapted to its own handles. They give an MPI error code.
// An empty one does nothing: the attribute is not copied, or is just dropped.
using CopyAttribute =
    std::function<int(Handle owner, int keyval, void* state, void* value, std::optional<void*>& copy)>;
using DeleteAttribute = std::function<int(Handle owner, int keyval, void* value, void* state)>;

struct Keyval : Object {
  Keyval(ObjectKind kind, CopyAttribute on_copy, DeleteAttribute on_delete, void* state)
      : kind(kind), on_copy(std::move(on_copy)), on_delete(std::move(on_delete)), state(state) {}

  const ObjectKind kind;
  const CopyAttribute on_copy;
  const DeleteAttribute on_delete;
  void* const state;
  // Each attribute holds the key's handle too, so a key that the program has freed still finds its attributes.
  std::atomic<bool> freed = false;
};

extern HandleTable<Keyval> keyvals;

// Callbacks run with no lock held and may call MPI. They are given `owner`, which must still have its handle.
class Attributes {
 public:
  constexpr Attributes() = default;
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;
  // Runs no callback: clear() does.
  ~Attributes();

  std::optional<void*> get(const Keyval& key) const;
  // Deletes the key's old value first.
  Result<> set(const Object& owner, Keyval& key, void* value);
  // Keeps the attribute if its callback fails.
  Result<> erase(const Object& owner, Keyval& key);
  // Gives the duplicate of `owner` the attributes that their copy callbacks ask for.
  Result<> copy_to(const Object& owner, Attributes& duplicate) const;
  // Deletes the newest first, and stops at a callback that fails.
  Result<> clear(const Object& owner);

 private:
  struct Attribute {
    Keyval* key;
    void* value;
    bool deleting = false;  // its callback is running, and may itself ask for the deletion
  };

  Result<> append(Keyval& key, void* value);
  std::optional<void*> begin_deletion(const Keyval& key);
  void end_deletion(Keyval& key, bool deleted);
  Ref<Keyval> newest_key() const;

  std::vector<Attribute> attributes_;
};

}  // namespace weft
