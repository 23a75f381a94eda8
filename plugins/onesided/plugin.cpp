// The plugin's side of its contract, and the short ways to a neighbour's mapped memory, which take no lock.
#include <algorithm>
#include <new>
#include <type_traits>

#include "plugins/onesided/sweep.hpp"
#include "plugins/onesided/window.hpp"

namespace weft::onesided {
namespace {

Window& own(weft_window* window) { return *static_cast<Window*>(window); }

// No exception may leave the plugin.
template <class Body>
[[gnu::always_inline]] inline int guarded(Body body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return MPI_SUCCESS;
    } else {
      return body();
    }
  } catch (const std::bad_alloc&) {
    return fail(MPI_ERR_NO_MEM, "out of memory");
  } catch (const Breakage& breakage) {
    return breakage.error_class;
  }
}

bool checks(int assertions) { return (assertions & MPI_MODE_NOCHECK) == 0; }

// Null unless the target has been met and holds the bytes.
[[gnu::always_inline]] inline const Target* known_target(weft_window* window, int rank, Bytes displacement, Bytes size,
                                                         Bytes& offset) {
  const Target* target = own(window).targets.find(rank);
  return target != nullptr && target->extent.locate(displacement, {0, size}, offset) ? target : nullptr;
}

int put(weft_window* window, const weft_buffer* from, const weft_window_place* to, MPI_Request* request) {
  const Access access{Kind::put, from, nullptr, nullptr, from->size, to->shape};
  return guarded([&] { return perform(own(window), to->rank, to->displacement, access, request); });
}

int get(weft_window* window, const weft_buffer* into, const weft_window_place* from, MPI_Request* request) {
  const Access access{Kind::get, nullptr, into, nullptr, from->shape.size, from->shape};
  return guarded([&] { return perform(own(window), from->rank, from->displacement, access, request); });
}

int accumulate(weft_window* window, const weft_buffer* operand, const weft_buffer* former,
               const weft_window_place* place, MPI_Op operation, MPI_Datatype element, MPI_Request* request) {
  return guarded([&] {
    const Accumulation* how = find_accumulation(name_of(operation, element));
    if (how == nullptr) return int{MPI_ERR_OP};
    const Bytes length = operand != nullptr && operation != MPI_OP_NULL ? operand->size : place->shape.size;
    const Access access{former != nullptr ? Kind::fetch : Kind::accumulate, operand, former, how, length, place->shape};
    return perform(own(window), place->rank, place->displacement, access, request);
  });
}

int compare_and_swap(weft_window* window, const void* operand, void* former, std::int32_t rank, Bytes displacement,
                     const void* expected, MPI_Datatype element) {
  return guarded([&] {
    const Accumulation* how = find_accumulation(name_of(MPI_OP_NULL, element));
    if (how == nullptr) return int{MPI_ERR_OP};
    constexpr Bytes widest_integer = 16;
    const Bytes width = std::min(how->width, widest_integer);
    std::array<std::byte, 2 * widest_integer> both;
    ipc::copy(both.data(), static_cast<const std::byte*>(operand), width);
    ipc::copy(both.data() + width, static_cast<const std::byte*>(expected), width);
    Bytes offset = 0;
    if (const Target* target = known_target(window, rank, displacement, width, offset);
        target != nullptr && target->mapped && !own(window).has_network_atomics) {
      own(window).station.domain.update(target->seat, target->base, offset, *how, both.data(),
                                        static_cast<std::byte*>(former));
      return int{MPI_SUCCESS};
    }
    const weft_buffer given = plain_buffer(both.data(), 2 * width);
    const weft_buffer wanted = plain_buffer(former, width);
    return perform(own(window), rank, displacement,
                   {Kind::fetch, &given, &wanted, how, width, plain_buffer(nullptr, width)}, nullptr);
  });
}

[[gnu::noinline]] int append(weft_window* window, int rank, const Accumulation* how, const void* operand, Bytes offset,
                             Bytes size) noexcept {
  try {
    return try_to_append(own(window), rank, how, static_cast<const std::byte*>(operand), offset, size);
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

int put_at_once(weft_window* window, const void* from, Bytes size, std::int32_t rank, Bytes displacement) {
  Bytes offset = 0;
  const Target* target = known_target(window, rank, displacement, size, offset);
  if (target == nullptr) return 0;
  if (!target->mapped) return append(window, rank, nullptr, from, offset, size);
  copy_mapped(address_at(target->base + offset), static_cast<const std::byte*>(from), size);
  return 1;
}

int get_at_once(weft_window* window, void* into, Bytes size, std::int32_t rank, Bytes displacement) {
  Bytes offset = 0;
  const Target* target = known_target(window, rank, displacement, size, offset);
  if (target == nullptr || !target->mapped) return 0;
  copy_mapped(static_cast<std::byte*>(into), address_at(target->base + offset), size);
  return 1;
}

int update_at_once(weft_window* window, const weft_window_update* update, std::int32_t rank, Bytes displacement) {
  const Accumulation* how = known_accumulation(update->operation, update->element);
  if (how == nullptr || how->has_gaps || own(window).has_network_atomics) return 0;
  const Bytes size = update->count * how->width;
  Bytes offset = 0;
  const Target* target = known_target(window, rank, displacement, size, offset);
  if (target == nullptr) return 0;
  const auto* operand = static_cast<const std::byte*>(update->operand);
  auto* former = static_cast<std::byte*>(update->former);
  if (!target->mapped) return former == nullptr ? append(window, rank, how, operand, offset, size) : 0;
  const Domain& domain = own(window).station.domain;
  if (update->count == 1) {
    domain.update(target->seat, target->base, offset, *how, operand, former);
  } else {
    domain.accumulate_run(target->seat, target->base, offset, size, *how, operand, former);
  }
  return 1;
}

template <Depth depth>
int flush_any(weft_window* window, std::int32_t rank) {
  return guarded(
      [&] { return rank == WEFT_EVERY_RANK ? flush_all(own(window), depth) : flush(own(window), rank, depth); });
}

[[gnu::always_inline]] inline Target* mapped_target(weft_window* window, int rank) {
  Target* target = own(window).targets.find(rank);
  return target != nullptr && target->mapped ? target : nullptr;
}

int flush_at_once(weft_window* window, std::int32_t rank) {
  if (mapped_target(window, rank) == nullptr) return 0;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return 1;
}

int lock_at_once(weft_window* window, std::int32_t rank, int exclusive) {
  Target* target = mapped_target(window, rank);
  if (target == nullptr || !own(window).station.locks.try_to_lock_first(target->seat, exclusive != 0)) return 0;
  own(window).exchange.set_passive(true);
  target->lock = exclusive != 0 ? Target::Lock::exclusive : Target::Lock::shared;
  return 1;
}

int unlock_at_once(weft_window* window, std::int32_t rank) {
  Target* target = mapped_target(window, rank);
  if (target == nullptr || target->lock == Target::Lock::none) return 0;
  unlock_neighbour(own(window), *target);
  return 1;
}

template <class Change>
int change_regions(weft_window* window, Change change) {
  return guarded([&] {
    const Guard guard(own(window).station.team);
    return change(own(window).station.regions);
  });
}

using Ranks = const std::int32_t*;

constexpr weft_onesided_calls calls{
    .open = [](weft_team* team, const weft_window_setup* setup, weft_window_memory* memory,
               weft_window** window) { return guarded([&] { return open(*team, *setup, *memory, *window); }); },
    .close = [](weft_window* window) { return guarded([&] { return close(own(window)); }); },
    .attach =
        [](weft_window* window, void* base, Bytes size) {
          return change_regions(window, [&](Regions& regions) { return regions.attach(base, size); });
        },
    .detach =
        [](weft_window* window, const void* base) {
          return change_regions(window, [&](Regions& regions) { return regions.detach(base); });
        },
    .query = [](weft_window* window, std::int32_t rank,
                weft_window_memory* memory) { return guarded([&] { return query(own(window), rank, *memory); }); },
    .put = put,
    .get = get,
    .accumulate = accumulate,
    .compare_and_swap = compare_and_swap,
    .put_at_once = put_at_once,
    .get_at_once = get_at_once,
    .update_at_once = update_at_once,
    .fence = [](weft_window* window, int /*assertions*/) { return guarded([&] { return fence(own(window)); }); },
    .post =
        [](weft_window* window, Ranks origins, std::int32_t count, int assertions) {
          return guarded([&] { post(own(window), {origins, origins + count}, checks(assertions)); });
        },
    .start =
        [](weft_window* window, Ranks targets, std::int32_t count, int assertions) {
          return guarded([&] { start(own(window), {targets, targets + count}, checks(assertions)); });
        },
    .complete =
        [](weft_window* window, Ranks targets, std::int32_t count) {
          return guarded([&] { return complete(own(window), {targets, targets + count}); });
        },
    .end_exposure = [](weft_window* window) -> int { return end_exposure(own(window)); },
    .lock =
        [](weft_window* window, std::int32_t rank, int exclusive, int assertions) {
          if (rank == WEFT_EVERY_RANK) return guarded([&] { lock_all(own(window), checks(assertions)); });
          return guarded([&] { lock(own(window), rank, exclusive != 0, checks(assertions)); });
        },
    .unlock =
        [](weft_window* window, std::int32_t rank) {
          return guarded([&] { return rank == WEFT_EVERY_RANK ? unlock_all(own(window)) : unlock(own(window), rank); });
        },
    .flush = flush_any<Depth::target>,
    .flush_locally = flush_any<Depth::origin>,
    .lock_at_once = lock_at_once,
    .unlock_at_once = unlock_at_once,
    .flush_at_once = flush_at_once,
    .order = [](weft_window* earlier, weft_window* later,
                std::int32_t rank) { return guarded([&] { return order(own(earlier), own(later), rank); }); }};

}  // namespace

WEFT_PLUGIN_ENTRY(onesided, host) {
  if (find_services(host)) return &calls;
  host->explain_failure(host, "this host lacks services that windows need");
  return nullptr;
}

}  // namespace weft::onesided
