// The plugin's side of its contract, and the short ways to a neighbour's mapped memory, which take no lock.
#include <algorithm>
#include <new>
#include <type_traits>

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
  }
}

bool checks(int assertions) { return (assertions & MPI_MODE_NOCHECK) == 0; }

// Null unless the target has been met, is mapped, and holds the span.
[[gnu::always_inline]] inline const Target* mapped_target(weft_window* window, int rank, Bytes displacement, Span span,
                                                          Bytes& offset) {
  const Target* target = own(window).targets.find(rank);
  return target != nullptr && target->mapped && target->extent.locate(displacement, span, offset) ? target : nullptr;
}

// Null also unless both ends are one run.
[[gnu::always_inline]] inline std::byte* mapped_run(weft_window* window, const weft_buffer& local,
                                                    const weft_window_place& place) {
  if (!is_plain(local) || place.shape.layout != nullptr) return nullptr;
  const Span span{number_of(place.shape.address), place.shape.size};
  Bytes offset = 0;
  const Target* target = mapped_target(window, place.rank, place.displacement, span, offset);
  return target != nullptr ? address_at(target->base + offset + span.first) : nullptr;
}

[[gnu::noinline]] int put_slowly(weft_window* window, const weft_buffer* from, const weft_window_place* to,
                                 MPI_Request* request) {
  const Access access{Kind::put, from, nullptr, nullptr, from->size, to->shape};
  return guarded([&] { return perform(own(window), to->rank, to->displacement, access, request); });
}

int put(weft_window* window, const weft_buffer* from, const weft_window_place* to, MPI_Request* request) {
  std::byte* run = mapped_run(window, *from, *to);
  if (run == nullptr) return put_slowly(window, from, to, request);
  ipc::copy(run, static_cast<const std::byte*>(from->address), from->size);
  return MPI_SUCCESS;
}

[[gnu::noinline]] int get_slowly(weft_window* window, const weft_buffer* into, const weft_window_place* from,
                                 MPI_Request* request) {
  const Access access{Kind::get, nullptr, into, nullptr, from->shape.size, from->shape};
  return guarded([&] { return perform(own(window), from->rank, from->displacement, access, request); });
}

int get(weft_window* window, const weft_buffer* into, const weft_window_place* from, MPI_Request* request) {
  const std::byte* run = mapped_run(window, *into, *from);
  if (run == nullptr) return get_slowly(window, into, from, request);
  ipc::copy(static_cast<std::byte*>(into->address), run, from->shape.size);
  return MPI_SUCCESS;
}

int accumulate(weft_window* window, const weft_buffer* operand, const weft_buffer* former,
               const weft_window_place* place, MPI_Op operation, MPI_Datatype element, MPI_Request* request) {
  return guarded([&] {
    const Accumulation* how = find_accumulation(name_of(operation, element));
    if (how == nullptr) return int{MPI_ERR_OP};
    const Access access{former != nullptr ? Kind::fetch : Kind::accumulate,     operand,     former, how,
                        operand != nullptr ? operand->size : place->shape.size, place->shape};
    return perform(own(window), place->rank, place->displacement, access, request);
  });
}

[[gnu::noinline]] int update_slowly(weft_window* window, const void* operand, void* former, int rank,
                                    Bytes displacement, AccumulationName name) {
  return guarded([&] {
    const Accumulation* how = find_accumulation(name);
    if (how == nullptr) return int{MPI_ERR_OP};
    const weft_buffer given = plain_buffer(operand, how->operand_size(how->width));
    const weft_buffer wanted = plain_buffer(former, how->width);
    const Access access{former != nullptr ? Kind::fetch : Kind::accumulate,
                        given.size > 0 ? &given : nullptr,
                        former != nullptr ? &wanted : nullptr,
                        how,
                        how->width,
                        plain_buffer(nullptr, how->width)};
    return perform(own(window), rank, displacement, access, nullptr);
  });
}

int update(weft_window* window, const void* operand, void* former, std::int32_t rank, Bytes displacement,
           MPI_Op operation, MPI_Datatype element) {
  const AccumulationName name = name_of(operation, element);
  const Accumulation* how = known_accumulation(name);
  Bytes offset = 0;
  const Target* target = how != nullptr ? mapped_target(window, rank, displacement, {0, how->width}, offset) : nullptr;
  if (target == nullptr) return update_slowly(window, operand, former, rank, displacement, name);
  own(window).station.domain.update(target->seat, target->base, offset, *how, static_cast<const std::byte*>(operand),
                                    static_cast<std::byte*>(former));
  return MPI_SUCCESS;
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
    return update(window, both.data(), former, rank, displacement, MPI_OP_NULL, element);
  });
}

template <Depth depth>
int flush_any(weft_window* window, std::int32_t rank) {
  if (rank == WEFT_EVERY_RANK) return guarded([&] { return flush_all(own(window), depth); });
  const Target* target = own(window).targets.find(rank);
  if (target == nullptr || !target->mapped) return guarded([&] { return flush(own(window), rank, depth); });
  if (depth == Depth::target) std::atomic_thread_fence(std::memory_order_seq_cst);
  return MPI_SUCCESS;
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
    .update = update,
    .compare_and_swap = compare_and_swap,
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
    .flush_locally = flush_any<Depth::origin>};

}  // namespace

WEFT_PLUGIN_ENTRY(onesided, host) {
  if (find_services(host)) return &calls;
  host->explain_failure(host, "this host lacks services that windows need");
  return nullptr;
}

}  // namespace weft::onesided
