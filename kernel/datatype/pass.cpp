#include "kernel/datatype/pass.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <utility>

namespace weft {
namespace {

// A longer run is left to memcpy, whose wider registers then pay for the call.
constexpr Bytes longest_inline_run = Pass::most_moves * Pass::widest_move;
// The width of a kernel's one move when it is known only at run time.
constexpr Bytes any_width = 0;

// The two ends of a copy. Each is passed by value, so that the compiler knows that no store changes it.
struct Strided {
  Address next;
  Bytes stride;
  Address take() { return std::exchange(next, next + stride); }
};

struct Listed {
  Address base;
  const std::int32_t* next;
  Address take() { return base + *next++; }
};

template <Bytes... Widths>
class Mover {
 public:
  static void run(const Pass::Moves& moves, Direction direction, const Places& memory, Address packed,
                  Bytes packed_stride, Count count) {
    const Address base = memory.base + moves[0].memory;
    Strided stream{packed + moves[0].packed, packed_stride};
    Offsets in_memory = offsets(moves, &Move::memory, each_move);
    Offsets in_stream = offsets(moves, &Move::packed, each_move);
    if (memory.offsets == nullptr) {
      Strided places{base, memory.stride};
      if (direction == Direction::unpack) {
        std::swap(stream, places);
        std::swap(in_stream, in_memory);
      }
      loop(stream, in_stream, places, in_memory, moves[0].width, count, each_move);
    } else if (direction == Direction::pack) {
      loop(stream, in_stream, Listed{base, memory.offsets}, in_memory, moves[0].width, count, each_move);
    } else {
      loop(Listed{base, memory.offsets}, in_memory, stream, in_stream, moves[0].width, count, each_move);
    }
  }

 private:
  using Offsets = std::array<Bytes, sizeof...(Widths)>;
  static constexpr auto each_move = std::make_index_sequence<sizeof...(Widths)>();

  // Counted from the first move, whose offset then needs no register.
  template <std::size_t... Index>
  static Offsets offsets(const Pass::Moves& moves, Bytes Move::* side, std::index_sequence<Index...>) {
    return {moves[Index].*side - moves[0].*side...};
  }

  template <class To, class From, std::size_t... Index>
  [[gnu::always_inline]] static void loop(To to, Offsets to_offsets, From from, Offsets from_offsets, Bytes width,
                                          Count count, std::index_sequence<Index...>) {
    const auto copy_element = [&] {
      const Address target = to.take();
      const Address source = from.take();
      (std::memcpy(pointer_to(target + to_offsets[Index]), pointer_to(source + from_offsets[Index]),
                   Widths == any_width ? width : Widths),
       ...);
    };
    // With one move in a turn, the loop's own instructions would set the pace.
    if constexpr (sizeof...(Widths) == 1) {
      for (; count >= 4; count -= 4) copy_element(), copy_element(), copy_element(), copy_element();
    }
    for (; count > 0; --count) copy_element();
  }
};

// Turns widths known at run time into template arguments. They descend, and none of those left exceeds Next.
template <Bytes Next, Bytes... Chosen>
Pass::Kernel kernel_for(std::span<const Move> moves) {
  if constexpr (sizeof...(Chosen) < Pass::most_moves && Next > 0) {
    if (!moves.empty() && moves[0].width == Next) return kernel_for<Next, Chosen..., Next>(moves.subspan(1));
    return kernel_for<Next / 2, Chosen...>(moves);
  } else if constexpr (sizeof...(Chosen) > 0) {
    return Mover<Chosen...>::run;
  } else {
    return nullptr;
  }
}

// Covers a run with the fewest moves: the last may overlap the one before it, but none leaves the run.
void split(const Move& run, std::vector<Move>& moves) {
  const Bytes widest = std::min<Bytes>(std::bit_floor<std::uint64_t>(run.width), Pass::widest_move);
  for (Bytes done = 0; done < run.width; done += widest) {
    const Bytes width = std::min<Bytes>(std::bit_ceil<std::uint64_t>(run.width - done), widest);
    const Bytes start = std::min(done, run.width - width);
    moves.push_back({run.memory + start, run.packed + start, width});
  }
}

}  // namespace

std::vector<Pass> Pass::compile(std::span<const Move> runs) {
  std::vector<Pass> passes;
  std::vector<Move> moves;
  const auto add_pass = [&](std::span<const Move> its_moves, Kernel kernel) {
    Pass& pass = passes.emplace_back();
    pass.kernel_ = kernel;
    std::ranges::copy(its_moves, pass.moves_.begin());
  };
  for (const Move& run : runs) {
    if (run.width > longest_inline_run) {
      add_pass({&run, 1}, Mover<any_width>::run);
    } else {
      split(run, moves);
    }
  }
  for (std::size_t first = 0; first < moves.size(); first += most_moves) {
    const auto group = std::span(moves).subspan(first, std::min(most_moves, moves.size() - first));
    std::ranges::stable_sort(group, std::greater{}, &Move::width);
    add_pass(group, kernel_for<widest_move>(group));
  }
  return passes;
}

}  // namespace weft
