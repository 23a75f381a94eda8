#include "kernel/datatype/external32.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <vector>

#include "kernel/datatype/buffer.hpp"
#include "kernel/datatype/number.hpp"
#include "kernel/datatype/signature.hpp"
#include "kernel/memory/whereabouts.hpp"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Word>
void reverse_words(std::byte* to, const std::byte* from, Count count) {
  for (Count index = 0; index < count; ++index) {
    store(to + index * sizeof(Word), boost::endian::endian_reverse(load<Word>(from + index * sizeof(Word))));
  }
}

void reverse_each(std::byte* to, const std::byte* from, int width, Count count) {
  switch (width) {
    case 1: return reverse_words<std::uint8_t>(to, from, count);
    case 2: return reverse_words<std::uint16_t>(to, from, count);
    case 4: return reverse_words<std::uint32_t>(to, from, count);
    case 8: return reverse_words<std::uint64_t>(to, from, count);
    default: return reverse_words<unsigned __int128>(to, from, count);
  }
}

// The byte that extends an integer whose most significant byte is `top`.
std::byte extension(Scalar scalar, std::byte top) {
  return scalar.category == Category::signed_integer && top >= std::byte{0x80} ? std::byte{0xff} : std::byte{0};
}

// Each of these converts `count` numbers. Only integers are narrower outside than inside.
Result<> export_numbers(std::byte* to, const std::byte* from, Scalar scalar, Count count) {
  const int width = scalar.width;
  const int external = scalar.external_width;
  if (scalar.category == Category::long_real) {
    for (Count index = 0; index < count; ++index)
      store<Quad>(to + index * external, load<long double>(from + index * width));
    reverse_each(to, to, external, count);
  } else if (width == external) {
    reverse_each(to, from, width, count);
  } else {
    for (; count > 0; --count, to += external, from += width) {
      if (std::count(from + external, from + width, extension(scalar, from[external - 1])) != width - external) {
        return fail(MPI_ERR_CONVERSION, "a value of {} bytes does not fit the {} that external32 gives its type", width,
                    external);
      }
      std::reverse_copy(from, from + external, to);
    }
  }
  return {};
}

void import_numbers(std::byte* to, const std::byte* from, Scalar scalar, Count count) {
  const int width = scalar.width;
  const int external = scalar.external_width;
  if (scalar.category == Category::long_real) {
    reverse_each(to, from, external, count);
    for (; count > 0; --count, to += width) store(to, static_cast<long double>(load<Quad>(to)));
  } else if (width == external) {
    reverse_each(to, from, width, count);
  } else {
    for (; count > 0; --count, to += width, from += external) {
      std::fill(std::reverse_copy(from, from + external, to), to + width, extension(scalar, from[0]));
    }
  }
}

// A window on the packed form of the program's data, which slides forward over whole numbers.
class Window {
 public:
  // Calls `convert(native, scalar, numbers)` on each stretch in the window, and `slide(start, used)` to leave it.
  template <class Convert, class Slide>
  Result<> sweep(const Datatype& type, Count count, Convert convert, Slide slide) {
    Bytes start = 0;
    Bytes used = 0;
    for (ScalarWalk walk(type, count); const auto stretch = walk.next();) {
      const Scalar scalar = stretch->scalar;
      for (Count left = stretch->count * scalar.numbers(); left > 0;) {
        if (used + scalar.width > staging_size) {
          slide(start, used);
          start += std::exchange(used, 0);
        }
        const Count numbers = std::min(left, (staging_size - used) / scalar.width);
        WEFT_TRY(convert(bytes.data() + used, scalar, numbers));
        used += numbers * scalar.width;
        left -= numbers;
      }
    }
    slide(start, used);
    return {};
  }

  std::array<std::byte, staging_size> bytes;
};

}  // namespace

Result<> pack_external32(const void* from, Count count, const Datatype& type, std::byte* to) {
  Buffer source = WEFT_TRY(located(from, count, type));
  // A device takes too long over each window.
  std::vector<std::byte> fetched(source.on_device() ? source.size() : 0);
  if (source.on_device()) {
    source.pack(0, fetched.data(), source.size());
    source = Buffer(fetched.data(), source.size());
  }
  Window window;
  const auto fill_after = [&](Bytes start, Bytes used) {
    source.pack(start + used, window.bytes.data(), std::min(staging_size, source.size() - start - used));
  };
  const auto convert = [&](const std::byte* native, Scalar scalar, Count numbers) {
    return export_numbers(std::exchange(to, to + numbers * scalar.external_width), native, scalar, numbers);
  };
  fill_after(0, 0);
  return window.sweep(type, count, convert, fill_after);
}

void unpack_external32(const std::byte* from, void* to, Count count, const Datatype& type) {
  const Buffer given = located(to, count, type).take();
  std::vector<std::byte> converted(given.on_device() ? given.size() : 0);
  const Buffer target = given.on_device() ? Buffer(converted.data(), given.size()) : given;
  Window window;
  const auto drain = [&](Bytes start, Bytes used) { target.unpack(start, window.bytes.data(), used); };
  const auto convert = [&](std::byte* native, Scalar scalar, Count numbers) {
    import_numbers(native, std::exchange(from, from + numbers * scalar.external_width), scalar, numbers);
    return Result<>();
  };
  window.sweep(type, count, convert, drain).take();
  if (given.on_device()) copy(given, target, given.size());
}

}  // namespace weft
