// In a cycle each aggregator has one window. Every rank whose hull overlaps that sends it a heading and, unless that is
// empty, the blocks that it has there. Their data, which is one stretch of the rank's packed bytes, follows or comes
// back. Ranks wait only for those that they exchange with.
#include "plugins/io/posix/two_phase.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "ipc/round_up.hpp"
#include "plugins/io/posix/coverage.hpp"
#include "plugins/io/posix/transfers.hpp"

namespace weft::posix {
namespace {

struct Heading {
  Bytes list_size() const { return block_count * Bytes{sizeof(weft_block)}; }

  Stretch hull;
  Bytes size = 0;
  Count block_count = 0;
};

// What one rank has in one window, as either side sees it.
struct Portion {
  Blocks listed() const { return {blocks, static_cast<std::size_t>(heading.block_count)}; }

  int peer = 0;
  Heading heading;
  weft_block* blocks = nullptr;
  std::byte* data = nullptr;
  weft_arrival arrival{};  // of the data that was read
};

class Aggregator {
 public:
  Aggregator(const Passage& passage, std::span<const Footprint> footprints, weft_team& team, Workspace& workspace,
             Outcome& outcome, Bytes window_size)
      : passage_(passage),
        footprints_(footprints),
        rank_(team.rank),
        workspace_(workspace),
        outcome_(outcome),
        batch_size_(2 * window_size),
        transfers_(team, outcome, 2 * footprints.size()) {
    visitors_.reserve(footprints.size());
    outcome.attempt([&] {
      workspace.image.reserve(window_size + page);
      workspace.visitors.reserve(batch_size_);
      if (passage.writes) workspace.coverage.reserve(Coverage::room_for(window_size));
    });
  }

  // `own` is this rank's portion, if it has one.
  void exchange(Stretch window, Portion* own) {
    hear_visitors(window);
    hull_ = own != nullptr ? own->heading.hull : Stretch{std::numeric_limits<Bytes>::max(), 0};
    for (const Portion& visitor : visitors_) {
      hull_ = {std::min(hull_.first, visitor.heading.hull.first), std::max(hull_.end, visitor.heading.hull.end)};
    }
    if (hull_.end == 0) return;
    outcome_.attempt([&] { prepare_image(); });
    for (std::span<Portion> rest = visitors_; !rest.empty();) rest = rest.subspan(serve_batch(rest));
    if (own != nullptr && outcome_.good()) own->arrival.size = serve(*own);
  }

  // Packs the covered runs together and writes them. This rank's own blocks are no longer needed.
  void write_window() {
    if (hull_.end == 0) return;
    std::vector<weft_block>& runs = workspace_.blocks;
    runs.clear();
    coverage_.list(runs);
    std::byte* const packed = image_.at(hull_.first);
    Bytes size = runs.front().length;
    for_each_run(std::span(runs).subspan(1), [&](Bytes position, Bytes length) {
      std::memmove(packed + size, image_.at(position), length);
      size += length;
    });
    const auto turn = passage_.take_turn(hull_);
    passage_.storage.write(runs, packed, workspace_.detour);
  }

 private:
  static Bytes room_for(const Heading& heading) {
    constexpr Bytes line = 64;
    return round_up(heading.list_size() + heading.size, line);
  }

  void hear_visitors(Stretch window) {
    visitors_.clear();
    for (int rank = 0; rank < std::ssize(footprints_); ++rank) {
      if (rank == rank_ || !footprints_[rank].hull.overlaps(window)) continue;
      transfers_.receive(&visitors_.emplace_back(Portion{rank}).heading, sizeof(Heading), rank, heading_tag);
    }
    transfers_.wait();
    std::erase_if(visitors_, [](const Portion& visitor) { return visitor.heading.size == 0; });
  }

  void prepare_image() {
    image_ = Image(workspace_.image, hull_);
    if (passage_.writes) {
      coverage_ = Coverage(workspace_.coverage, hull_);
    } else {
      file_end_ = hull_.first + passage_.storage.read(hull_, image_.at(hull_.first));
    }
  }

  // Serves the first visitors, as many as there is room for: together they may want far more than a window if they
  // want the same bytes. Gives how many.
  std::size_t serve_batch(std::span<Portion> waiting) {
    std::size_t count = 1;
    Bytes size = room_for(waiting[0].heading);
    for (; count < waiting.size() && size + room_for(waiting[count].heading) <= batch_size_; ++count) {
      size += room_for(waiting[count].heading);
    }
    std::byte* room = nullptr;
    outcome_.attempt([&] { room = workspace_.visitors.reserve(size); });
    for (Portion& visitor : waiting.first(count)) {
      // With no room, what comes is dropped.
      const Heading expected = room != nullptr ? visitor.heading : Heading{};
      visitor.blocks = reinterpret_cast<weft_block*>(room);
      visitor.data = room + expected.list_size();
      room += room_for(expected);
      transfers_.receive(visitor.blocks, expected.list_size(), visitor.peer, blocks_tag);
      if (passage_.writes) transfers_.receive(visitor.data, expected.size, visitor.peer, data_tag);
    }
    transfers_.wait();
    for (const Portion& visitor : waiting.first(count)) {
      const Bytes served = outcome_.good() ? serve(visitor) : 0;
      if (!passage_.writes) transfers_.send(visitor.data, served, visitor.peer, data_tag);
    }
    transfers_.wait();
    return count;
  }

  Bytes serve(const Portion& portion) {
    if (!passage_.writes) return image_.gather(portion.listed(), file_end_, portion.data);
    image_.scatter(portion.listed(), portion.data);
    coverage_.add(portion.listed());
    return portion.heading.size;
  }

  const Passage& passage_;
  std::span<const Footprint> footprints_;
  int rank_;
  Workspace& workspace_;
  Outcome& outcome_;
  Bytes batch_size_;
  Transfers transfers_;
  std::vector<Portion> visitors_;
  Stretch hull_;  // of all that is wanted of the window. It ends at 0 if nothing is
  Image image_;
  Coverage coverage_;
  Bytes file_end_ = 0;
};

class Participant {
 public:
  Participant(const Passage& passage, std::span<const Footprint> footprints, const Division& division, weft_team& team,
              Outcome& outcome)
      : passage_(passage),
        division_(division),
        rank_(team.rank),
        outcome_(outcome),
        cursor_(passage.view, passage.offset, passage.footprint.size),
        transfers_(team, outcome, 3 * division.aggregators.size()) {
    portions_.reserve(division.aggregators.size());
    if (std::ranges::count(division.aggregators, rank_) > 0) {
      aggregator_.emplace(passage, footprints, team, *workspace_, outcome, division.window_size);
    }
    if (weft_is_plain(&passage.data)) return;
    const Bytes most_in_cycle =
        std::min(passage.footprint.size, division.window_size * std::ssize(division.aggregators));
    outcome.attempt([&] { workspace_->packed.reserve(most_in_cycle); });
  }

  Bytes move() {
    const Count width = std::ssize(division_.aggregators);
    for (Count first = division_.first_window; first < division_.end_window; first += width) {
      cycle(first, std::min(first + width, division_.end_window));
    }
    return passage_.writes ? passage_.footprint.size : bytes_read_;
  }

 private:
  void cycle(Count first_window, Count end_window) {
    const Bytes start = cursor_.taken();
    list_portions(first_window, end_window);
    Portion* own = nullptr;
    for (Portion& portion : portions_) {
      if (portion.peer != rank_) {
        visit(portion);
      } else if (portion.heading.size > 0) {
        own = &portion;
      }
    }
    bool aggregating = false;
    for (Count index = first_window; aggregator_ && index < end_window; ++index) {
      if (division_.aggregator_of(index) != rank_) continue;
      aggregator_->exchange(division_.window(index), own);
      aggregating = true;
    }
    transfers_.wait();
    if (!passage_.writes) {
      take_read_data(start);
    } else if (aggregating && aggregator_) {
      outcome_.attempt([&] { aggregator_->write_window(); });
    }
  }

  void list_portions(Count first_window, Count end_window) {
    std::vector<weft_block>& blocks = workspace_->blocks;
    const Bytes start = cursor_.taken();
    blocks.clear();
    portions_.clear();
    for (Count index = first_window; index < end_window; ++index) {
      const Stretch window = division_.window(index);
      if (!passage_.footprint.hull.overlaps(window)) continue;
      Heading& heading = portions_.emplace_back(Portion{division_.aggregator_of(index)}).heading;
      const std::size_t before = blocks.size();
      outcome_.attempt([&] { heading.size = cursor_.take_before(window.end, blocks); });
      heading.block_count = static_cast<Count>(blocks.size() - before);
    }
    std::byte* data = nullptr;
    outcome_.attempt([&] { data = passage_.open_data(start, cursor_.taken() - start, workspace_->packed); });
    weft_block* listed = blocks.data();
    for (Portion& portion : portions_) {
      if (!outcome_.good()) portion.heading = {};
      portion.blocks = std::exchange(listed, listed + portion.heading.block_count);
      portion.data = std::exchange(data, data + portion.heading.size);
      if (portion.heading.size > 0) portion.heading.hull = hull_of(portion.listed());
    }
  }

  void visit(Portion& portion) {
    const Heading& heading = portion.heading;
    transfers_.send(&heading, sizeof heading, portion.peer, heading_tag);
    if (heading.size == 0) return;
    transfers_.send(portion.blocks, heading.list_size(), portion.peer, blocks_tag);
    if (passage_.writes) {
      transfers_.send(portion.data, heading.size, portion.peer, data_tag);
    } else {
      transfers_.receive(portion.data, heading.size, portion.peer, data_tag, &portion.arrival);
    }
  }

  // The count ends with the first portion that is short, even if the file has grown since.
  void take_read_data(Bytes start) {
    for (const Portion& portion : portions_) {
      if (bytes_read_ != start || portion.arrival.size < 0) return;
      passage_.close_data(start, portion.arrival.size, portion.data);
      bytes_read_ += portion.arrival.size;
      start += portion.heading.size;
    }
  }

  const Passage& passage_;
  const Division& division_;
  int rank_;
  Outcome& outcome_;
  Workspace::Lease workspace_ = Workspace::borrow();
  Cursor cursor_;
  Transfers transfers_;
  std::vector<Portion> portions_;
  std::optional<Aggregator> aggregator_;
  Bytes bytes_read_ = 0;
};

}  // namespace

Bytes move_in_two_phases(const Passage& passage, std::span<const Footprint> footprints, const Division& division,
                         weft_team& team, Outcome& outcome) {
  return Participant(passage, footprints, division, team, outcome).move();
}

}  // namespace weft::posix
