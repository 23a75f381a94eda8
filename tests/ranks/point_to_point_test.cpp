#include <algorithm>
#include <array>
#include <climits>
#include <numeric>
#include <string>

#include "tests/ranks/traffic.hpp"

namespace ranks {
namespace {

using PointToPoint = Pairs;

TEST_F(PointToPoint, EverySizeArrivesWhetherTheReceiveIsEarlyOrLate) {
  for (const auto isend : {MPI_Isend, MPI_Issend}) {
    for (const int size : border_sizes) {
      for (const bool early : {true, false}) {
        const Bytes out = patterned(size, size + rank);
        Bytes in(size);
        MPI_Request requests[2];
        MPI_Status statuses[2];
        if (early) MPI_Irecv(in.data(), size, MPI_BYTE, partner, 5, world, &requests[0]);
        meet();
        isend(out.data(), size, MPI_BYTE, partner, 5, world, &requests[1]);
        meet();
        if (!early) MPI_Irecv(in.data(), size, MPI_BYTE, partner, 5, world, &requests[0]);
        MPI_Waitall(2, requests, statuses);
        EXPECT_EQ(in, patterned(size, size + partner)) << size;
        EXPECT_EQ(count_of(statuses[0]), size);
        EXPECT_EQ(statuses[0].MPI_SOURCE, partner);
        EXPECT_EQ(statuses[0].MPI_TAG, 5);
        EXPECT_EQ(requests[0], MPI_REQUEST_NULL);
        EXPECT_EQ(requests[1], MPI_REQUEST_NULL);
      }
    }
  }
}

TEST_F(PointToPoint, TruncationIsAnErrorAndNeverWritesPastTheBuffer) {
  const ErrorsReturn errors_return;
  for (const int size : border_sizes) {
    for (const int room : {0, size / 3, size - 1}) {
      for (const bool early : {true, false}) {
        if (room < 0 || room >= size) continue;
        const Bytes out = patterned(size, 1);
        Bytes in(size, 0xee);
        MPI_Request send = MPI_REQUEST_NULL;
        MPI_Request receive = MPI_REQUEST_NULL;
        MPI_Status status;
        if (early) MPI_Irecv(in.data(), room, MPI_BYTE, partner, 0, world, &receive);
        meet();
        MPI_Isend(out.data(), size, MPI_BYTE, partner, 0, world, &send);
        meet();
        if (!early) MPI_Irecv(in.data(), room, MPI_BYTE, partner, 0, world, &receive);
        EXPECT_EQ(class_of(MPI_Wait(&receive, &status)), MPI_ERR_TRUNCATE);
        EXPECT_EQ(MPI_Wait(&send, ignore), MPI_SUCCESS);
        EXPECT_EQ(count_of(status), room);
        EXPECT_TRUE(std::equal(in.begin(), in.begin() + room, out.begin()));
        EXPECT_EQ(std::count(in.begin() + room, in.end(), 0xee), size - room);
      }
    }
  }
}

TEST_F(PointToPoint, ASynchronousSendWaitsForItsReceive) {
  for (const int size : {0, 100, 30000, 1100000}) {
    Bytes out(size);
    Bytes in(size);
    MPI_Request request;
    MPI_Issend(out.data(), size, MPI_BYTE, partner, 0, world, &request);
    meet();
    meet();
    int done = 1;
    MPI_Test(&request, &done, ignore);
    EXPECT_FALSE(done);
    meet();
    MPI_Recv(in.data(), size, MPI_BYTE, partner, 0, world, ignore);
    MPI_Wait(&request, ignore);
  }
}

TEST_F(PointToPoint, TheLargestTagWorks) {
  int in = -1;
  MPI_Status status;
  MPI_Sendrecv(&rank, 1, MPI_INT, partner, INT_MAX, &in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status);
  EXPECT_EQ(in, partner);
  EXPECT_EQ(status.MPI_TAG, INT_MAX);
}

TEST_F(PointToPoint, NoProcessGivesAnEmptyMessage) {
  int value = 7;
  MPI_Status statuses[5];
  MPI_Message message;
  MPI_Request request;
  MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, world);
  MPI_Bsend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, world);
  MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, world, &statuses[0]);
  MPI_Mprobe(MPI_PROC_NULL, 3, world, &message, &statuses[1]);
  EXPECT_EQ(message, MPI_MESSAGE_NO_PROC);
  MPI_Mrecv(&value, 1, MPI_INT, &message, &statuses[2]);
  EXPECT_EQ(message, MPI_MESSAGE_NULL);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 3, world, &statuses[3]);
  MPI_Recv_init(&value, 1, MPI_INT, MPI_PROC_NULL, 3, world, &request);
  MPI_Start(&request);
  MPI_Wait(&request, &statuses[4]);
  MPI_Request_free(&request);
  for (const MPI_Status& status : statuses) {
    EXPECT_EQ(status.MPI_SOURCE, MPI_PROC_NULL);
    EXPECT_EQ(status.MPI_TAG, MPI_ANY_TAG);
    EXPECT_EQ(count_of(status), 0);
  }
  EXPECT_EQ(value, 7);
}

TEST_F(PointToPoint, AMatchedProbeHidesItsMessage) {
  for (const int size : border_sizes) {
    const Bytes out = patterned(size, 3);
    MPI_Request request;
    MPI_Isend(out.data(), size, MPI_BYTE, partner, 4, world, &request);
    MPI_Status status;
    MPI_Probe(partner, MPI_ANY_TAG, world, &status);
    EXPECT_EQ(count_of(status), size);
    MPI_Message message;
    MPI_Mprobe(MPI_ANY_SOURCE, 4, world, &message, &status);
    int found = 1;
    MPI_Iprobe(partner, 4, world, &found, ignore);
    EXPECT_FALSE(found);
    Bytes in(count_of(status));
    MPI_Mrecv(in.data(), size, MPI_BYTE, &message, &status);
    EXPECT_EQ(in, out);
    EXPECT_EQ(status.MPI_SOURCE, partner);
    MPI_Wait(&request, ignore);
    meet();
  }
}

TEST_F(PointToPoint, ReplacingShiftsDataRoundARing) {
  const int ranks = size_of();
  const int left = (rank + ranks - 1) % ranks;
  for (const int size : border_sizes) {
    Bytes data = patterned(size, rank);
    MPI_Status status;
    MPI_Sendrecv_replace(data.data(), size, MPI_BYTE, (rank + 1) % ranks, 1, left, 1, world, &status);
    EXPECT_EQ(data, patterned(size, left));
    EXPECT_EQ(count_of(status), size);
    Bytes back(size);
    MPI_Request request;
    MPI_Isendrecv(data.data(), size, MPI_BYTE, left, 2, back.data(), size, MPI_BYTE, MPI_ANY_SOURCE, 2, world,
                  &request);
    MPI_Wait(&request, &status);
    EXPECT_EQ(back, patterned(size, rank));
    EXPECT_EQ(status.MPI_SOURCE, (rank + 1) % ranks);
  }
}

TEST_F(PointToPoint, PersistentRequestsCarryTheBufferAsItIsAtEachStart) {
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  for (const auto send_init : {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init, MPI_Rsend_init}) {
    for (const int size : {4, 5000, 300000}) {
      Bytes out(size);
      Bytes in(size);
      MPI_Request requests[2];
      MPI_Recv_init(in.data(), size, MPI_BYTE, MPI_ANY_SOURCE, 6, world, &requests[0]);
      send_init(out.data(), size, MPI_BYTE, partner, 6, world, &requests[1]);
      for (int round = 0; round < 3; ++round) {
        std::ranges::fill(out, round + 1);
        MPI_Start(&requests[0]);
        meet();
        MPI_Start(&requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        EXPECT_EQ(in, out);
      }
      for (MPI_Request& request : requests) MPI_Request_free(&request);
    }
  }
  void* address = nullptr;
  int size = 0;
  MPI_Buffer_detach(&address, &size);
  EXPECT_EQ(address, MPI_BUFFER_AUTOMATIC);
}

TEST_F(PointToPoint, ABufferedSendNeedsRoomButNoReceive) {
  const ErrorsReturn errors_return;
  constexpr int size = 1100000;  // more than ever goes before its match
  Bytes out = patterned(size, 9);
  EXPECT_EQ(class_of(MPI_Bsend(out.data(), 1, MPI_BYTE, partner, 0, world)), MPI_ERR_BUFFER);
  Bytes room(size + MPI_BSEND_OVERHEAD);
  MPI_Comm_attach_buffer(world, room.data(), static_cast<int>(room.size()));
  EXPECT_EQ(MPI_Bsend(out.data(), size, MPI_BYTE, partner, 0, world), MPI_SUCCESS);
  EXPECT_EQ(class_of(MPI_Bsend(out.data(), size, MPI_BYTE, partner, 0, world)), MPI_ERR_BUFFER);
  std::ranges::fill(out, 0);
  MPI_Request flush;
  int flushed = 1;
  MPI_Comm_iflush_buffer(world, &flush);
  MPI_Test(&flush, &flushed, ignore);
  EXPECT_FALSE(flushed);
  meet();
  MPI_Recv(out.data(), size, MPI_BYTE, partner, 0, world, ignore);
  EXPECT_EQ(out, patterned(size, 9));
  MPI_Wait(&flush, ignore);
  void* address = nullptr;
  int detached = 0;
  MPI_Comm_detach_buffer(world, &address, &detached);
  EXPECT_EQ(address, room.data());
  EXPECT_EQ(detached, size + MPI_BSEND_OVERHEAD);
}

// Their room is taken and given back in any order, and the last is as long as all that is free, in whatever gaps.
TEST_F(PointToPoint, BufferedSendsThatWaitKeepTheirBytes) {
  constexpr std::array sizes{300001, 700000, 400003, 20000, 500000};
  Bytes room(std::reduce(sizes.begin(), sizes.end()));
  MPI_Comm_attach_buffer(world, room.data(), static_cast<int>(room.size()));
  const auto send = [&](int size, int tag) {
    EXPECT_EQ(MPI_Bsend(patterned(size, tag).data(), size, MPI_BYTE, partner, tag, world), MPI_SUCCESS);
  };
  const auto expect = [&](int size, int tag) {
    Bytes in(size);
    MPI_Recv(in.data(), size, MPI_BYTE, partner, tag, world, ignore);
    EXPECT_EQ(in, patterned(size, tag));
  };
  for (int round = 0; round < 3; ++round) {
    for (int tag = 0; tag < std::ssize(sizes); ++tag) send(sizes[tag], tag);
    for (const int tag : {2, 0}) expect(sizes[tag], tag);
    meet();
    meet();
    send(sizes[0] + sizes[2], 9);
    meet();
    for (const int tag : {4, 1, 3}) expect(sizes[tag], tag);
    expect(sizes[0] + sizes[2], 9);
    MPI_Comm_flush_buffer(world);
  }
  void* address = nullptr;
  int detached = 0;
  MPI_Comm_detach_buffer(world, &address, &detached);
}

// A send to oneself that other MPIs buffer must finish with no receive, even where it goes as an offer.
TEST_F(PointToPoint, MessagesToOneselfArriveInOrderWithOrWithoutAReceive) {
  for (const int size : {9000, 13000, 60001, 120000}) {
    const std::array out{patterned(size, 1), patterned(size, 2), patterned(size, 3), patterned(size, 4)};
    std::array<Bytes, 4> in;
    in.fill(Bytes(size));
    MPI_Request receive;
    MPI_Request send;
    MPI_Irecv(in[3].data(), size, MPI_BYTE, 0, 1, MPI_COMM_SELF, &receive);
    MPI_Send(out[0].data(), size, MPI_BYTE, 0, 0, MPI_COMM_SELF);
    MPI_Isend(out[1].data(), size, MPI_BYTE, 0, 0, MPI_COMM_SELF, &send);
    for (int done = 0; done == 0;) MPI_Test(&send, &done, ignore);
    MPI_Sendrecv(out[2].data(), size, MPI_BYTE, 0, 0, in[0].data(), size, MPI_BYTE, 0, 0, MPI_COMM_SELF, ignore);
    MPI_Send(out[3].data(), size, MPI_BYTE, 0, 1, MPI_COMM_SELF);
    for (const int index : {1, 2}) MPI_Recv(in[index].data(), size, MPI_BYTE, 0, 0, MPI_COMM_SELF, ignore);
    MPI_Wait(&receive, ignore);
    EXPECT_TRUE(in == out) << size;
  }
}

TEST_F(PointToPoint, TypesAndCommunicatorsMayBeFreedWhileInUse) {
  constexpr int count = 100000;
  MPI_Comm copy;
  MPI_Comm_dup(world, &copy);
  MPI_Datatype every_other;
  MPI_Type_vector(count, 1, 2, MPI_BYTE, &every_other);
  MPI_Type_commit(&every_other);
  const Bytes out = patterned(2 * count, 0);
  Bytes in(2 * count);
  MPI_Request requests[2];
  MPI_Isend(out.data(), 1, every_other, partner, 0, copy, &requests[0]);
  MPI_Irecv(in.data() + 1, 1, every_other, partner, 0, copy, &requests[1]);
  MPI_Type_free(&every_other);
  MPI_Comm_free(&copy);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  Bytes expected(2 * count);
  for (int at = 0; at < 2 * count; at += 2) expected[at + 1] = out[at];
  EXPECT_EQ(in, expected);
}

TEST_F(PointToPoint, ThoseThatOutgrowTheCachesArriveWholeAtAnyAlignment) {
  using Numbers = std::vector<int>;
  constexpr int count = (5 << 20) / sizeof(int) + 3;
  const int own = rank_in();
  const int other = size_of() > 1 ? own ^ 1 : own;
  std::array<Numbers, 2> from;
  std::array<Numbers, 2> to;
  for (int round = 0; own < 2 && round < 4; ++round) {
    Numbers& sent = from[round % 2];
    Numbers& room = to[round % 2];
    sent.resize(count);
    std::iota(sent.begin(), sent.end(), own + 2 * round);
    room.assign(count + 8, -1);
    MPI_Sendrecv(sent.data(), count, MPI_INT, other, 0, &room[round], count, MPI_INT, other, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    Numbers wanted(count + 8, -1);
    std::iota(&wanted[round], &wanted[round + count], other + 2 * round);
    EXPECT_TRUE(room == wanted) << round;
  }
}

}  // namespace
}  // namespace ranks
