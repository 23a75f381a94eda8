// Makes and ends a window. Whatever one rank fails at, all go through the same messages and then fail together.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

#include "ipc/round_up.hpp"
#include "plugins/onesided/window.hpp"
#include "plugins/onesided/wreck.hpp"

namespace weft::onesided {
namespace {

// What a node's first rank tells the others.
struct Invitation {
  weft_heap_place board;
  weft_heap_place memory;  // of a shared window
};

// Each is the greatest over all ranks.
struct Agreement {
  std::int64_t error;
  std::int64_t has_private_memory;
  std::int64_t size;
  std::int64_t negated_size;
  std::int64_t unit;
  std::int64_t negated_unit;
  std::int64_t atomics_offer;
  std::int64_t negated_atomics_offer;
};

class Opening {
 public:
  Opening(Window& window, const weft_window_setup& setup, weft_window_memory& memory)
      : window_(window), setup_(setup), memory_(memory), team_(window.station.team), board_(window.station.board) {}

  int run() {
    if (setup_.flavor == MPI_WIN_FLAVOR_SHARED) WEFT_CHECK(lay_out_shared_memory());
    if (setup_.flavor == MPI_WIN_FLAVOR_ALLOCATE)
      memory_.base = allocate(window_.own_memory, memory_.size, setup_.alignment);
    WEFT_CHECK(board_.own_seat() == 0 ? invite() : accept());
    if (error_ == MPI_SUCCESS) take_seat();
    return agree();
  }

 private:
  void note(int error) {
    if (error_ != MPI_SUCCESS) return;
    error_ = error;
    reason_ = services.teams->failure_text();
  }

  void* allocate(HeapMemory& owner, Bytes size, Bytes alignment) {
    // Processors fetch lines in pairs, so a small window has one pair to itself.
    constexpr Bytes pair = ipc::line_pair;
    owner.reset(services.heap->allocate(std::max(size, pair), std::max(alignment, pair)));
    if (!owner) note(MPI_ERR_NO_MEM);
    return owner.get();
  }

  int lay_out_shared_memory() {
    if (board_.seats() < team_.size) {
      return fail(MPI_ERR_RMA_SHARED,
                  "the communicator's ranks are on several nodes; split it by MPI_COMM_TYPE_SHARED first");
    }
    struct Wish {
      Bytes size;
      Bytes alignment;
      Bytes scattered;
    };
    const Wish own{memory_.size, setup_.alignment, setup_.scattered};
    std::vector<Wish> wishes(team_.size);
    WEFT_CHECK(services.teams->allgather(&team_, &own, wishes.data(), sizeof own));
    const Bytes alignment = std::ranges::max(wishes, {}, &Wish::alignment).alignment;
    // With a page to itself, a part lies in the memory next to the core that first touches it.
    const bool scattered = std::ranges::all_of(wishes, &Wish::scattered);
    const Bytes step = scattered ? std::max<Bytes>(alignment, sysconf(_SC_PAGESIZE)) : 1;
    has_shared_part_ = !scattered || memory_.size > 0;
    __int128 total = 0;
    for (int rank = 0; rank < team_.size; ++rank) {
      if (rank == team_.rank) shared_offset_ = static_cast<Bytes>(total);
      total += round_up(static_cast<__int128>(wishes[rank].size), step);
    }
    const auto size = static_cast<Bytes>(std::min<__int128>(total, std::numeric_limits<Bytes>::max()));
    if (team_.rank == 0) allocate(window_.own_memory, size, std::max(alignment, step));
    return MPI_SUCCESS;
  }

  weft_heap_place share(const HeapMemory& memory) {
    const weft_heap_place place = services.heap->locate(memory.get(), 1);
    if (place.segment.key == 0 && board_.seats() > 1) {
      note(fail(MPI_ERR_NO_MEM, "the system allows no more shared memory. Check ulimit -n, -v and -f"));
    }
    return place;
  }

  int invite() {
    const bool shared = setup_.flavor == MPI_WIN_FLAVOR_SHARED;
    void* board = allocate(window_.own_board, board_.size(), 1);
    if (board != nullptr) std::memset(board, 0, board_.size_to_clear());
    Invitation invitation{share(window_.own_board), shared ? share(window_.own_memory) : weft_heap_place{}};
    if (error_ == MPI_SUCCESS) {
      for (int seat = 0; seat < board_.seats(); ++seat) static_cast<Seat*>(board)[seat].tenancy.offer(stamp_);
      use(board, window_.own_memory.get());
    }
    if (error_ != MPI_SUCCESS) invitation = {};
    const weft_buffer message = plain_buffer(&invitation, sizeof invitation);
    for (int seat = 1; seat < board_.seats(); ++seat) {
      WEFT_CHECK(services.teams->send(&team_, &message, board_.rank_at(seat), invitation_tag));
    }
    return MPI_SUCCESS;
  }

  int accept() {
    Invitation invitation{};
    const weft_buffer message = plain_buffer(&invitation, sizeof invitation);
    WEFT_CHECK(services.teams->receive(&team_, &message, board_.rank_at(0), invitation_tag, nullptr));
    void* board = services.heap->reach(&invitation.board);
    void* memory = services.heap->reach(&invitation.memory);
    if (board != nullptr && (memory != nullptr || setup_.flavor != MPI_WIN_FLAVOR_SHARED)) {
      use(board, memory);
      if (has_shared_part_) shared_place_ = invitation.memory;
    } else if (invitation.board.segment.key == 0) {
      note(fail(MPI_ERR_NO_MEM, "rank %d could not get the window's memory", board_.rank_at(0)));
    } else if (board_.has_died(0)) {
      note(fail(MPIX_ERR_PROC_FAILED, "rank %d has failed", board_.rank_at(0)));
    } else {
      note(fail(MPI_ERR_NO_MEM, "cannot map the shared memory of rank %d. Check ulimit -n and -v", board_.rank_at(0)));
    }
    return MPI_SUCCESS;
  }

  void use(void* board, void* shared_memory) {
    if (!static_cast<Seat*>(board)[board_.own_seat()].tenancy.accept(stamp_)) {
      return note(fail(MPIX_ERR_PROC_FAILED, "a rank has failed while the window was being made"));
    }
    board_.use(static_cast<std::byte*>(board));
    if (has_shared_part_) memory_.base = static_cast<std::byte*>(shared_memory) + shared_offset_;
  }

  void take_seat() {
    Station& station = window_.station;
    station.memory = memory_;
    Seat& seat = board_.own();
    seat.extent = {memory_.size, memory_.unit};
    seat.address = number_of(memory_.base);
    seat.place = services.heap->locate(memory_.base, memory_.size);
    if (memory_.size > 0) station.memory_kind = services.datatypes->memory_kind(memory_.base);
    seat.on_device = station.memory_kind != WEFT_HOST_MEMORY;
    if (shared_place_.segment.key != 0) seat.place = {shared_place_.segment, shared_place_.offset + shared_offset_};
    is_private_ = station.dynamic || (seat.place.segment.key == 0 && memory_.size > 0);

    const Guard guard(team_);
    station.port = services.active->open(&team_, &window_.exchange);
    if (station.port == nullptr) note(MPI_ERR_NO_MEM);
    if (station.dynamic || seat.on_device || board_.seats() == team_.size) return;
    station.exposure = services.remote->expose(&team_, memory_.base, memory_.size);
    if (station.exposure != nullptr && services.network_atomics && setup_.same_operation != 0) offer_atomics();
  }

  void offer_atomics() {
    weft_exposure* exposure = window_.station.exposure;
    if (services.remote->has_atomics(exposure) == 0 || number_of(memory_.base) % sizeof(std::uint64_t) != 0) return;
    Description own{{memory_.size, memory_.unit}, {}};
    services.remote->key(exposure, &own.key);
    board_.directory().write(team_.rank, own);
    atomics_offer_ = static_cast<std::int64_t>(memory_.size > 0 ? own.key.offer : services.remote->offer(exposure));
  }

  int agree() {
    Agreement all{error_,       is_private_,   memory_.size,   -memory_.size,
                  memory_.unit, -memory_.unit, atomics_offer_, -atomics_offer_};
    WEFT_CHECK(services.teams->allreduce(&team_, &all, sizeof all / sizeof all.error, MPI_INT64_T, MPI_MAX));
    if (error_ != MPI_SUCCESS) return services.teams->fail(error_, reason_.c_str());
    if (all.error != MPI_SUCCESS) return fail(static_cast<int>(all.error), "another rank could not make the window");
    if (all.size == -all.negated_size && all.unit == -all.negated_unit) window_.common_extent = {all.size, all.unit};
    if (all.atomics_offer == -all.negated_atomics_offer) window_.atomics_offer = all.atomics_offer;
    window_.has_network_atomics = window_.atomics_offer != 0;
    const bool needs_requests = all.has_private_memory != 0 || board_.seats() < team_.size;
    window_.fences_by_records = needs_requests && team_.size > 1 && team_.size <= services.direct_fence_ranks;
    for (int seat = 0; seat < board_.seats() && window_.fences_by_records; ++seat) {
      window_.has_mapped_neighbours |= seat != board_.own_seat() && board_.seat(seat).place.segment.key != 0;
    }
    return MPI_SUCCESS;
  }

  Window& window_;
  const weft_window_setup& setup_;
  weft_window_memory& memory_;
  weft_team& team_;
  Board& board_;
  Tenancy::Stamp stamp_ = Tenancy::stamp_of(team_);
  Bytes shared_offset_ = 0;
  bool has_shared_part_ = false;    // an empty one has an address only among parts that follow each other
  weft_heap_place shared_place_{};  // where another rank has allocated this one's memory
  std::int64_t atomics_offer_ = 0;
  bool is_private_ = false;
  int error_ = MPI_SUCCESS;
  std::string reason_;
};

bool breaks_team(int error_class) { return error_class == MPIX_ERR_PROC_FAILED || error_class == MPIX_ERR_REVOKED; }

int part(Window& window) try {
  weft_team& team = window.station.team;
  WEFT_CHECK(services.teams->check(&team));
  // A fault that no call has reported is no reason to keep the window.
  static_cast<void>(flush_all(window, Depth::target));
  // After this nobody asks anything of this rank, nor touches the board.
  WEFT_CHECK(services.teams->barrier(&team));
  wait_until(team, [&] {
    const bool over = window.exchange.quiet() && !window.exchange.has_requests();
    if (over) window.disconnect();
    return over;
  });
  // The barrier may have failed for a neighbour.
  window.station.board.own().tenancy.leave(Tenancy::stamp_of(team));
  return MPI_SUCCESS;
} catch (const Breakage& breakage) {
  return breakage.error_class;
}

}  // namespace

int open(weft_team& team, const weft_window_setup& setup, weft_window_memory& memory, weft_window*& opened) {
  salvage_wrecks();
  auto window = std::make_unique<Window>(team, setup);
  const int error = Opening(*window, setup, memory).run();
  if (breaks_team(error)) wreck(*window);
  WEFT_CHECK(error);
  opened = window.release();
  return MPI_SUCCESS;
}

int close(Window& window) {
  if (const int error = part(window); breaks_team(error)) {
    wreck(window);
  } else {
    WEFT_CHECK(error);
  }
  delete &window;
  salvage_wrecks();
  return MPI_SUCCESS;
}

}  // namespace weft::onesided
