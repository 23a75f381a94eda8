#include "kernel/api/shmem/teams.hpp"

#include <map>
#include <mutex>

#include "kernel/api/shmem/image.hpp"
#include "kernel/api/shmem/space.hpp"
#include "kernel/communicator/derive.hpp"
#include "kernel/communicator/found.hpp"
#include "kernel/session/process_set.hpp"

namespace weft::shmem {
namespace {

struct PeTeam : Object {
  explicit PeTeam(Ref<Communicator> members) : members(std::move(members)) {}

  bool has(int pe) const { return pe >= 0 && pe < members->size(); }
  int world_pe(int pe) const { return number(members->group().member(Rank{pe}).rank); }

  Ref<Communicator> members;
  int contexts = 0;  // as configured; any number can be made
};

struct PeContext : Object {
  explicit PeContext(PeTeam& team) : team(&team) {}

  PeTeam* team;  // which outlives it
};

// What lasts from shmem_init to shmem_finalize.
struct Standing {
  PeTeam world;
  PeTeam shared;
  PeContext default_context{world};
  std::mutex mutex;
  std::map<std::array<int, 3>, Ref<Communicator>> active_sets;
};

constinit HandleTable<PeTeam> teams;
constinit HandleTable<PeContext> contexts;
constinit Standing* standing = nullptr;

template <class T, class Tag>
[[gnu::always_inline]] inline T& find(Call call, const HandleTable<T>& table, Tag* handle, const char* noun) {
  T* const found = table.find(reinterpret_cast<std::uintptr_t>(handle));
  if (found != nullptr) return *found;
  check_running(call);
  refuse(call, "the {} {}", noun, handle == nullptr ? "is the invalid one" : "has been destroyed, or was never made");
}

PeTeam& find(Call call, shmem_team_t team) { return find(call, teams, team, "team"); }
PeContext& find(Call call, shmem_ctx_t context) { return find(call, contexts, context, "context"); }

// The shortcuts of collectives want a handle.
Result<Ref<Communicator>> published(Result<Ref<Communicator>> made) {
  if (made && *made) WEFT_TRY(communicators.publish(**made));
  return made;
}

Ref<Group> part_of(const Communicator& parent, int start, int stride, int size) {
  Members members;
  members.append(parent.group().members(), start, size > 1 ? stride : 1, size);
  return make_group(std::move(members), parent.session());
}

void split(Call call, Communicator& parent, int start, int stride, int size, NewTeam child) {
  Ref<Communicator> members = must(call, published(derive(parent, *part_of(parent, start, stride, size))));
  if (!members) return;
  const auto team = make<PeTeam>(std::move(members));
  if ((child.mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) team->contexts = given(call, child.config, "config").num_contexts;
  *child.handle = from_handle<shmem_team_t>(must(call, teams.publish(*team)));
}

}  // namespace

Result<Communicator*> begin_teams(Session& session) {
  const Ref<Group> everyone = make_group(whole_job(), &session);
  const Ref<Communicator> world =
      WEFT_TRY(published(found(*everyone, &session, {Occasion::Kind::group, "weft/shmem"})));
  Members neighbours;
  for (const Rank rank : joined_job()->local_ranks) neighbours.append(everyone->member(rank));
  const Ref<Communicator> shared = WEFT_TRY(published(derive(*world, *make_group(std::move(neighbours), &session))));
  standing = new Standing{PeTeam(world), PeTeam(shared)};
  teams.predefine(to_handle(SHMEM_TEAM_WORLD), &standing->world);
  teams.predefine(to_handle(SHMEM_TEAM_SHARED), &standing->shared);
  contexts.predefine(to_handle(SHMEM_CTX_DEFAULT), &standing->default_context);
  return world.get();
}

void end_teams() {
  for (const Ref<PeContext>& context : contexts.published()) contexts.withdraw(*context);
  for (const Ref<PeTeam>& team : teams.published()) teams.withdraw(*team);
  teams.predefine(to_handle(SHMEM_TEAM_WORLD), nullptr);
  teams.predefine(to_handle(SHMEM_TEAM_SHARED), nullptr);
  contexts.predefine(to_handle(SHMEM_CTX_DEFAULT), nullptr);
  delete std::exchange(standing, nullptr);
}

int team_my_pe(Call call, shmem_team_t team) {
  return team != SHMEM_TEAM_INVALID ? number(find(call, team).members->rank()) : -1;
}

int team_pe_count(Call call, shmem_team_t team) {
  return team != SHMEM_TEAM_INVALID ? find(call, team).members->size() : -1;
}

int team_get_config(Call call, shmem_team_t team, long mask, shmem_team_config_t* config) {
  if (team == SHMEM_TEAM_INVALID) return -1;
  const int count = find(call, team).contexts;
  if ((mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) given(call, config, "config").num_contexts = count;
  return 0;
}

int team_translate_pe(Call call, shmem_team_t from, int pe, shmem_team_t to) {
  if (from == SHMEM_TEAM_INVALID || to == SHMEM_TEAM_INVALID || !find(call, from).has(pe)) return -1;
  const ProcessName process = find(call, from).members->group().member(Rank{pe});
  return number(find(call, to).members->group().rank_of(process).value_or(Rank{-1}));
}

int split_strided(Call call, shmem_team_t parent, int start, int stride, int size, NewTeam child) {
  given(call, child.handle, "new_team") = SHMEM_TEAM_INVALID;
  if (parent == SHMEM_TEAM_INVALID) return -1;
  const PeTeam& team = find(call, parent);
  const std::int64_t last = start + std::int64_t{stride} * (std::int64_t{size} - 1);
  if (size < 1 || !team.has(start) || last < 0 || last >= team.members->size() || (stride == 0 && size > 1)) return -1;
  split(call, *team.members, start, stride, size, child);
  return 0;
}

int split_grid(Call call, shmem_team_t parent, int width, NewTeam row, NewTeam column) {
  given(call, row.handle, "xaxis_team") = given(call, column.handle, "yaxis_team") = SHMEM_TEAM_INVALID;
  if (parent == SHMEM_TEAM_INVALID || width < 1) return -1;
  Communicator& members = *find(call, parent).members;
  width = std::min(width, members.size());
  const int x = number(members.rank()) % width;
  const int first_in_row = number(members.rank()) - x;
  split(call, members, first_in_row, 1, std::min(width, members.size() - first_in_row), row);
  split(call, members, x, width, (members.size() - 1 - x) / width + 1, column);
  return 0;
}

void destroy_team(Call call, shmem_team_t team) {
  if (team == SHMEM_TEAM_INVALID) return;
  PeTeam& ending = find(call, team);
  if (ending.predefined()) refuse(call, "SHMEM_TEAM_WORLD and SHMEM_TEAM_SHARED cannot be destroyed");
  for (const Ref<PeContext>& context : contexts.published()) {
    if (context->team == &ending) destroy_context(call, from_handle<shmem_ctx_t>(context->handle()));
  }
  ending.members->retire();
  teams.withdraw(ending);
}

void* pointer(Call call, shmem_team_t team, const void* address, int pe) {
  if (team == SHMEM_TEAM_INVALID || !find(call, team).has(pe)) return nullptr;
  const int target = find(call, team).world_pe(pe);
  if (const Mapped mapped = find_mapped(address, 1, target)) return mapped.address;
  return joined_job()->is_local(Rank{target}) && is_constant(address, 1) ? const_cast<void*>(address) : nullptr;
}

int create_context(Call call, shmem_team_t team, long options, shmem_ctx_t* context) {
  given(call, context, "ctx") = SHMEM_CTX_INVALID;
  constexpr long known = SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE;
  if (team == SHMEM_TEAM_INVALID || (options & ~known) != 0) return -1;
  Result<Handle> handle = contexts.publish(*make<PeContext>(find(call, team)));
  if (!handle) return -1;
  *context = from_handle<shmem_ctx_t>(*handle);
  return 0;
}

void destroy_context(Call call, shmem_ctx_t context) {
  if (context == SHMEM_CTX_INVALID) return;
  PeContext& ending = find(call, context);
  if (ending.predefined()) refuse(call, "SHMEM_CTX_DEFAULT cannot be destroyed");
  quiet(call);
  contexts.withdraw(ending);
}

int team_of_context(Call call, shmem_ctx_t context, shmem_team_t* team) {
  given(call, team, "team") = SHMEM_TEAM_INVALID;
  if (context == SHMEM_CTX_INVALID) return -1;
  *team = from_handle<shmem_team_t>(find(call, context).team->handle());
  return 0;
}

int world_pe(Call call, shmem_ctx_t context, int pe) {
  const PeTeam& team = *find(call, context).team;
  if (&team == &standing->world) return pe;
  if (!team.has(pe)) refuse(call, "pe is {}, but the context's team has {} PEs", pe, team.members->size());
  return team.world_pe(pe);
}

Communicator& members_of(Call call, shmem_team_t team) { return *find(call, team).members; }

Communicator& members_of(Call call, int start, int log_stride, int size) {
  check_running(call);
  Communicator& world = *space.world;
  if (start == 0 && log_stride == 0 && size == world.size()) return world;
  constexpr int widest_shift = 30;
  const int stride = size == 1 ? 1 : log_stride >= 0 && log_stride <= widest_shift ? 1 << log_stride : 0;
  if (start < 0 || stride == 0 || size < 1 || start + std::int64_t{stride} * (size - 1) >= world.size()) {
    refuse(call, "PE_start {}, logPE_stride {} and PE_size {} are no set of the {} PEs", start, log_stride, size,
           world.size());
  }
  std::unique_lock lock(standing->mutex);
  Ref<Communicator>& known = standing->active_sets[{start, stride, size}];
  lock.unlock();
  if (known) return *known;
  const Occasion occasion(Occasion::Kind::group, fmt::format("weft/shmem/{}/{}/{}", start, stride, size));
  known = must(call, published(found(*part_of(world, start, stride, size), world.session(), occasion)));
  if (!known) refuse(call, "PE {} is not in the active set", space.pe);
  return *known;
}

}  // namespace weft::shmem
