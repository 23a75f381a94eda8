// Description is one rank's part in one collective as its caller gives it, whoever then carries it out.
#pragma once

#include "kernel/datatype/buffer.hpp"
#include "kernel/messaging/endpoint.hpp"
#include "kernel/object/recycled.hpp"
#include "kernel/reduction/reducer.hpp"
#include "kernel/schedule/question.hpp"

namespace weft {

// Integer arithmetic, because the address may be MPI_BOTTOM.
inline const void* displaced(const void* address, Bytes distance) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + distance);
}

[[gnu::cold]] Error length_mismatch(Rank sender, Bytes sent, Bytes expected);

struct Description {
  // What only the v, w and neighbourhood forms need. It is apart so that the others are quick to make.
  struct Lists : Recycled<Lists> {
    Lists() {}  // a defaulted one would have all the room of the lists zeroed

    Listed asked;
    boost::container::small_vector<Buffer, short_list> input_blocks;
    boost::container::small_vector<Buffer, short_list> output_blocks;
  };

  // `local` is as in Team. It and the endpoint must outlive the description.
  Description(Endpoint& endpoint, const Group& local, weft_collective collective, std::uint32_t tag)
      : endpoint(endpoint),
        local(local),
        tag(tag),
        asked{.collective = collective,
              .rank = number(endpoint.rank()),
              .size = local.size(),
              .remote_size = &local != &endpoint.peers() ? endpoint.peers().size() : 0,
              .root = WEFT_NOBODY} {}

  // Whether only the two ends of a block know its length. It then has no say in the algorithm, and nobody passes the
  // block on. So it is harmless that programs give the room that they have, as in MPI_Recv, though the standard wants
  // equal lengths.
  bool has_private_lengths() const {
    return asked.collective == WEFT_GATHERV || asked.collective == WEFT_SCATTERV ||
           asked.collective == WEFT_ALLTOALLV || asked.collective == WEFT_NEIGHBOUR_EXCHANGE;
  }

  // Values of `turn`.
  static constexpr std::uint64_t unnumbered = UINT64_MAX;
  static constexpr std::uint64_t every_turn = UINT64_MAX - 1;

  Endpoint& endpoint;
  const Group& local;
  std::uint32_t tag;
  std::uint64_t turn = unnumbered;  // in its series. With the context and the tag, it names no other collective ever
  weft_question asked;
  Buffer input;
  Buffer output;
  Reducer reducer;
  Lists* lists = nullptr;
};

}  // namespace weft
