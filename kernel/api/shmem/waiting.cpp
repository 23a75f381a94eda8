// Waits for a PE's own variables, and tests of them. They serve requests, spin, yield and sleep as MPI's waits do.
#include "kernel/messaging/waiting.hpp"

#include "kernel/api/shmem/space.hpp"

namespace weft::shmem {
namespace {

constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

template <class T>
bool compare(T seen, int comparison, T value) {
  switch (comparison) {
    case SHMEM_CMP_EQ: return seen == value;
    case SHMEM_CMP_NE: return seen != value;
    case SHMEM_CMP_GT: return seen > value;
    case SHMEM_CMP_LE: return seen <= value;
    case SHMEM_CMP_LT: return seen < value;
    default: return seen >= value;
  }
}

template <class T>
T load(const T* variable) {
  return __atomic_load_n(variable, __ATOMIC_ACQUIRE);
}

void check(Call call, const Watch& watch) {
  check_running(call);
  if (watch.comparison < SHMEM_CMP_EQ || watch.comparison > SHMEM_CMP_GE) {
    refuse(call, "cmp is {}, which is no SHMEM_CMP_ constant", watch.comparison);
  }
  if (watch.count > 0 && (watch.variables == nullptr || watch.values == nullptr)) {
    refuse(call, "{} is a null pointer", watch.variables == nullptr ? "the variable's address" : "cmp_values");
  }
}

bool includes(const Watch& watch, std::size_t index) { return watch.excluded == nullptr || watch.excluded[index] == 0; }

bool is_empty(const Watch& watch) {
  for (std::size_t index = 0; index < watch.count; ++index) {
    if (includes(watch, index)) return false;
  }
  return true;
}

// The launcher may be letting the job outlive a rank, but any PE may be the one that is awaited.
void check_nobody_failed(Call call) {
  if (space.world->trouble.any()) give_up(call, space.world->trouble.explain());
}

// Says whether `found` came to hold.
template <class Found>
bool look_for(Call call, Patience patience, Found found) {
  if (found()) return true;
  Lane& lane = lane_at(space.lane);
  check_nobody_failed(call);
  if (patience == Patience::test) return test_for(lane.topic, found);
  Waiter waiter(lane.topic, nullptr);
  for (bool alarmed = false;;) {
    // After an alarm more writes are likely, and none of them should have to wake this thread again.
    const bool woken = alarmed && space.alarm->load(std::memory_order_relaxed) == 0;
    const bool moved = poll(lane);
    // A waiter arms the doorbell one round before it sleeps.
    alarmed = !woken && (lane.own.doorbell.armed() & lane.topic) != 0;
    if (alarmed && space.alarm->load(std::memory_order_relaxed) == 0) *space.alarm = 1;
    if (found()) return true;
    check_nobody_failed(call);
    waiter.after_poll(moved || woken);
  }
}

// Calls that are repeated must come to every variable that holds, so each begins at another.
std::size_t arbitrary_index(std::size_t count) {
  static constinit thread_local std::uint64_t state = 0;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 32) % count;
}

}  // namespace

template <class T>
bool holds(const Watch& watch, std::size_t index) {
  return compare(load(static_cast<const T*>(watch.variables) + index), watch.comparison,
                 static_cast<const T*>(watch.values)[index * watch.value_stride]);
}

template bool holds<short>(const Watch&, std::size_t);
template bool holds<int>(const Watch&, std::size_t);
template bool holds<long>(const Watch&, std::size_t);
template bool holds<unsigned short>(const Watch&, std::size_t);
template bool holds<unsigned>(const Watch&, std::size_t);
template bool holds<unsigned long>(const Watch&, std::size_t);

int all_of(Call call, const Watch& watch, Patience patience) {
  check(call, watch);
  std::size_t next = 0;
  return look_for(call, patience, [&] {
    while (next < watch.count && (!includes(watch, next) || watch.holds(watch, next))) ++next;
    return next == watch.count;
  });
}

std::size_t any_of(Call call, const Watch& watch, Patience patience) {
  check(call, watch);
  if (is_empty(watch)) return none;
  std::size_t index = arbitrary_index(watch.count);
  const bool found = look_for(call, patience, [&] {
    for (std::size_t left = watch.count; left > 0; --left, index = index + 1 < watch.count ? index + 1 : 0) {
      if (includes(watch, index) && watch.holds(watch, index)) return true;
    }
    return false;
  });
  return found ? index : none;
}

std::size_t some_of(Call call, const Watch& watch, Patience patience, std::size_t* indices) {
  check(call, watch);
  if (is_empty(watch)) return 0;
  given(call, indices, "indices");
  std::size_t found = 0;
  look_for(call, patience, [&] {
    for (std::size_t index = 0; index < watch.count; ++index) {
      if (includes(watch, index) && watch.holds(watch, index)) indices[found++] = index;
    }
    return found > 0;
  });
  return found;
}

std::uint64_t fetch_signal(Call call, const std::uint64_t* signal) {
  check_running(call);
  given(call, signal, "sig_addr");
  // Programs call this in a loop, like a test.
  look_for(call, Patience::test, [] { return false; });
  return load(signal);
}

std::uint64_t await_signal(Call call, const std::uint64_t* signal, int comparison, std::uint64_t value) {
  check(call, watch(signal, 1, nullptr, comparison, &value, 0));
  std::uint64_t seen = 0;
  look_for(call, Patience::wait, [&] { return compare(seen = load(signal), comparison, value); });
  return seen;
}

}  // namespace weft::shmem
