#include "kernel/file/representation.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace weft {
namespace {

using Kind = Representation::Kind;

struct Registry {
  const Representation* find(std::string_view name) const {
    const auto found = std::ranges::find(known, name, &Representation::name);
    return found != known.end() ? &*found : nullptr;
  }

  std::mutex mutex;
  std::list<Representation> known{
      {"native", Kind::native}, {"internal", Kind::native}, {"external32", Kind::external32}};
};

Registry& registry() {
  static auto& made = *new Registry;
  return made;
}

}  // namespace

Result<const Representation*> find_representation(std::string_view name) {
  const std::lock_guard lock(registry().mutex);
  if (const Representation* found = registry().find(name)) return found;
  return fail(MPI_ERR_UNSUPPORTED_DATAREP,
              "the data representation \"{}\" is not native, internal or external32, and has not been registered",
              name);
}

Result<> add_representation(Representation representation) {
  const std::string& name = representation.name;
  if (name.empty() || name.size() >= MPI_MAX_DATAREP_STRING) {
    return fail(MPI_ERR_ARG, "datarep has {} characters, but must have 1 to {}", name.size(),
                MPI_MAX_DATAREP_STRING - 1);
  }
  const std::lock_guard lock(registry().mutex);
  if (registry().find(name) != nullptr) {
    return fail(MPI_ERR_DUP_DATAREP, "there is already a data representation \"{}\"", name);
  }
  registry().known.push_back(std::move(representation));
  return {};
}

}  // namespace weft
