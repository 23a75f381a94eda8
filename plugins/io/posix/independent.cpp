#include "plugins/io/posix/independent.hpp"

#include <algorithm>

namespace weft::posix {
namespace {

// Reading this many bytes more costs about as much as one more call.
constexpr Bytes local_sieve_pitch = 8 * kibibyte;
constexpr Bytes remote_sieve_pitch = 256 * kibibyte;

// Takes a long run by itself, and short ones in batches. Each step says whether it met the end of the file.
class Mover {
 public:
  // Of the passage's bytes from `first` up to `end`.
  Mover(const Passage& passage, Bytes first, Bytes end)
      : passage_(passage),
        cursor_(passage.view, passage.offset + first, end - first),
        pitch_(passage.hints.local ? local_sieve_pitch : remote_sieve_pitch),
        moved_(first),
        end_(end) {}

  // Gives the byte that it has come to.
  Bytes move() {
    for (bool ended = false; !ended && !cursor_.done();) {
      const Stretch run = cursor_.peek();
      const bool last = moved_ + run.size() == end_;
      ended = last || run.size() >= pitch_ || !passage_.footprint.ascending ? move_run(run) : move_batch(run.first);
    }
    return moved_;
  }

 private:
  bool move_run(Stretch run) {
    if (!weft_is_plain(&passage_.data)) run.end = std::min(run.end, run.first + passage_.hints.sieve_buffer);
    cursor_.skip(run.size());
    std::byte* const bytes = passage_.open_data(moved_, run.size(), workspace_->packed);
    if (!passage_.writes) return end_read(bytes, passage_.storage.read(run, bytes), run.size());
    const auto turn = passage_.take_turn(run);
    if (passage_.contended && weft_is_plain(&passage_.data)) {
      passage_.storage.write_from_cache(run, bytes, workspace_->detour);
    } else {
      passage_.storage.write(run, bytes, workspace_->detour);
    }
    moved_ += run.size();
    return false;
  }

  bool move_batch(Bytes first) {
    std::vector<weft_block>& blocks = workspace_->blocks;
    blocks.clear();
    const bool rewrites = passage_.writes && passage_.hints.sieved_writes && passage_.storage.readable();
    const Bytes end = passage_.writes && !rewrites ? Storage::end_of_batch(first) : first + passage_.hints.sieve_buffer;
    const Bytes size = cursor_.take_before(end, blocks);
    std::byte* const bytes = passage_.open_data(moved_, size, workspace_->packed);
    if (!passage_.writes)
      return end_read(bytes, sieves(blocks) ? sieve(blocks, bytes) : read_each(blocks, bytes), size);
    const auto turn = passage_.take_turn(hull_of(blocks));
    if (rewrites && is_dense(blocks)) {
      rewrite(blocks, bytes);
    } else {
      passage_.storage.write(blocks, bytes, workspace_->detour);
    }
    moved_ += size;
    return false;
  }

  bool is_dense(Blocks blocks) const { return hull_of(blocks).size() / runs_in(blocks) <= pitch_; }

  void rewrite(Blocks blocks, const std::byte* from) {
    const Stretch hull = hull_of(blocks);
    const Image image(workspace_->image, hull);
    const Bytes got = passage_.storage.read(hull, image.at(hull.first));
    std::fill(image.at(hull.first + got), image.at(hull.end), std::byte{0});
    image.scatter(blocks, from);
    passage_.storage.write(hull, image.at(hull.first), workspace_->detour);
  }

  bool sieves(Blocks blocks) const {
    const Choice choice = passage_.hints.sieved_reads;
    return choice == Choice::automatic ? is_dense(blocks) : choice == Choice::enable;
  }

  Bytes sieve(Blocks blocks, std::byte* to) {
    const Stretch hull = hull_of(blocks);
    const Image image(workspace_->image, hull);
    return image.gather(blocks, hull.first + passage_.storage.read(hull, image.at(hull.first)), to);
  }

  Bytes read_each(Blocks blocks, std::byte* to) {
    Bytes got = 0;
    Bytes wanted = 0;
    for_each_run(blocks, [&](Bytes position, Bytes length) {
      if (got == wanted) got += passage_.storage.read({position, position + length}, to + got);
      wanted += length;
    });
    return got;
  }

  bool end_read(const std::byte* bytes, Bytes got, Bytes wanted) {
    passage_.close_data(moved_, got, bytes);
    moved_ += got;
    return got < wanted;
  }

  const Passage& passage_;
  Cursor cursor_;
  Bytes pitch_;
  Bytes moved_;
  Bytes end_;
  Workspace::Lease workspace_ = Workspace::borrow();
};

}  // namespace

Bytes move_independently(const Passage& passage) {
  const Footprint& all = passage.footprint;
  const bool maps = passage.writes && all.ascending && !passage.hints.sieved_writes &&
                    passage.storage.maps(all.hull, all.size, all.runs);
  if (!maps || Storage::end_of_batch(all.hull.first) >= all.hull.end) return Mover(passage, 0, all.size).move();
  // A folio ends where the file does.
  passage.storage.extend_over(all.hull);
  // Neighbours whose runs interleave each start at a place of their own. Together they would wait for the same faults,
  // and take the same cache lines from each other.
  const Bytes start = all.size / passage.company.size * passage.company.place;
  Mover(passage, start, all.size).move();
  Mover(passage, 0, start).move();
  return all.size;
}

}  // namespace weft::posix
