#include "kernel/datatype/pass.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "kernel/datatype/alternate_words.hpp"

namespace weft {
namespace {

// Runs up to this long are unrolled into moves.
constexpr Bytes longest_unrolled_run = Pass::most_moves * Pass::widest_move;
// Runs up to this long are copied by a loop. Beyond it, the wider registers of memcpy pay for the call.
constexpr Bytes longest_looped_run = 192;
// These stand for the width of a kernel's one move when it is known only at run time.
constexpr Bytes looped_width = -1;
constexpr Bytes called_width = -2;

template <Bytes Width>
[[gnu::always_inline]] inline void move_bytes(Address to, Address from, Bytes width = Width) {
  if constexpr (Width == looped_width) {
    constexpr Bytes step = 2 * Pass::widest_move;
    Bytes done = 0;
    for (; done <= width - step; done += step) move_bytes<step>(to + done, from + done);
    if (width - done > Pass::widest_move) move_bytes<Pass::widest_move>(to + done, from + done);
    if (width > done) move_bytes<Pass::widest_move>(to + width - Pass::widest_move, from + width - Pass::widest_move);
  } else {
    std::memcpy(pointer_to(to), pointer_to(from), Width == called_width ? width : Width);
  }
}

// The two ends of a copy. Each is passed by value, so that the compiler knows that no store changes it.
struct Strided {
  Address next;
  Bytes stride;
  Address take() { return std::exchange(next, next + stride); }
};

template <Bytes Stride>
struct Dense {
  Address next;
  Address take() { return std::exchange(next, next + Stride); }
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
    between(Strided{packed + moves[0].packed, packed_stride}, moves, direction, memory, count);
  }

  template <class Stream>
  [[gnu::always_inline]] static void between(Stream stream, const Pass::Moves& moves, Direction direction,
                                             const Places& memory, Count count) {
    const auto with = [&](auto places) __attribute__((always_inline)) {
      const Offsets in_memory = offsets(moves, &Move::memory, each_move);
      const Offsets in_stream = offsets(moves, &Move::packed, each_move);
      if (direction == Direction::pack) {
        loop(stream, in_stream, places, in_memory, moves[0].width, count, each_move);
      } else {
        loop(places, in_memory, stream, in_stream, moves[0].width, count, each_move);
      }
    };
    const Address base = memory.base + moves[0].memory;
    memory.offsets == nullptr ? with(Strided{base, memory.stride}) : with(Listed{base, memory.offsets});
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
    const auto copy_element = [&]() __attribute__((always_inline)) {
      const Address target = to.take();
      const Address source = from.take();
      (move_bytes<Widths>(target + to_offsets[Index], source + from_offsets[Index], width), ...);
    };
    // With one move in a turn, the loop's own instructions would set the pace.
    if constexpr (sizeof...(Widths) == 1 && ((Widths > 0) && ...)) {
      for (; count >= 4; count -= 4) copy_element(), copy_element(), copy_element(), copy_element();
    }
    for (; count > 0; --count) copy_element();
  }
};

// For elements that are one word, the commonest case and the one in which overheads count most.
template <class Word>
[[gnu::always_inline]] inline void move_words(const Pass::Moves& moves, Direction direction, const Places& memory,
                                              Address packed, Bytes /*packed_stride*/, Count count) {
  constexpr Bytes width = sizeof(Word);
  Count done = 0;
  if (memory.stride == 2 * width) {
    done = direction == Direction::pack
               ? pack_alternate<Word>(packed, memory.base, count, std::make_index_sequence<Pass::widest_move / width>())
               : unpack_alternate<Word>(memory.base, packed, count);
  }
  Mover<width>::between(Dense<width>{packed + done * width}, moves, direction, memory.from(done), count - done);
}

template <class Word>
void move_rows_of_words(Direction direction, const Rows& given, Address packed) {
  const Rows rows = given;  // so that the compiler knows that no store changes it
  const auto move_rows = [&](Direction known) __attribute__((always_inline)) {
    for (Count row = 0; row < rows.count; ++row, packed += rows.packed_stride) {
      move_words<Word>({}, known, {rows.firsts[row], rows.stride}, packed, sizeof(Word), rows.length);
    }
  };
  direction == Direction::pack ? move_rows(Direction::pack) : move_rows(Direction::unpack);
}

template <class Word>
constexpr std::pair<Pass::Kernel, Pass::RowsKernel> kernels_of{move_words<Word>, move_rows_of_words<Word>};

std::pair<Pass::Kernel, Pass::RowsKernel> word_kernels(Bytes width) {
  switch (width) {
    case 1: return kernels_of<std::uint8_t>;
    case 2: return kernels_of<std::uint16_t>;
    case 4: return kernels_of<std::uint32_t>;
    case 8: return kernels_of<std::uint64_t>;
    default: return {};
  }
}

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
void split(const Move& run, MoveList& moves) {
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
  MoveList moves;
  const auto add_pass = [&](std::span<const Move> its_moves, Kernel kernel) {
    Pass& pass = passes.emplace_back();
    pass.kernel_ = kernel;
    std::ranges::copy(its_moves, pass.moves_.begin());
  };
  for (const Move& run : runs) {
    if (const auto [kernel, rows_kernel] = word_kernels(run.width); runs.size() == 1 && kernel != nullptr) {
      add_pass(runs, kernel);
      passes.back().rows_kernel_ = rows_kernel;
    } else if (run.width > longest_unrolled_run) {
      add_pass({&run, 1}, run.width > longest_looped_run ? Mover<called_width>::run : Mover<looped_width>::run);
    } else {
      split(run, moves);
    }
  }
  for (std::size_t first = 0; first < moves.size(); first += most_moves) {
    const std::span group(&moves[first], std::min(most_moves, moves.size() - first));
    std::ranges::sort(group, {}, [](const Move& move) { return std::pair(-move.width, move.packed); });
    add_pass(group, kernel_for<widest_move>(group));
  }
  return passes;
}

}  // namespace weft
