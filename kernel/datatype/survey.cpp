#include "kernel/datatype/survey.hpp"

#include <unordered_map>

#include "kernel/datatype/parts.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

struct Finding : Survey {
  // Of the last run, from the first byte.
  Bytes last_start = 0;
  Bytes last_end = 0;

  void append(const Finding& next, Bytes offset) {
    runs += next.runs;
    ascending = ascending && next.ascending && offset >= last_end;
    monotonic = monotonic && next.monotonic && offset >= last_start;
    last_start = offset + next.last_start;
    last_end = offset + next.last_end;
  }

  // `count` is at least 2. What holds between the first two copies holds between all.
  void repeat(Count count, Bytes stride) {
    const Count each = runs;
    append(Finding(*this), stride);
    runs = each * count;
    last_start += (count - 2) * stride;
    last_end += (count - 2) * stride;
  }
};

}  // namespace

Survey survey(const Datatype& type) {
  std::unordered_map<const Layout*, Finding> findings;
  const auto finding_of = [&](const Piece& piece) {
    return piece.layout != nullptr ? findings[piece.layout] : Finding{{1}, 0, piece.size};
  };
  const Piece whole = TypeBuilder::shape_of(type).piece;
  for (const Layout* layout : layouts_under(whole)) {
    const Parts parts(*layout);
    Finding found = finding_of(parts[0]);
    if (parts.repeated()) {
      found.repeat(parts.count(), parts.stride());
    } else {
      for (Count index = 1; index < parts.count(); ++index) found.append(finding_of(parts[index]), parts[index].offset);
    }
    findings[layout] = found;
  }
  return finding_of(whole);
}

}  // namespace weft
