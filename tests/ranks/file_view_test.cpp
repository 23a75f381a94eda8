// Random views, buffers, hints and forms of access, against a serial model of the file.
#include <algorithm>
#include <random>

#include "tests/ranks/files.hpp"
#include "tests/ranks/type_model.hpp"

namespace files {
namespace {

enum class Form : std::uint8_t { independent, nonblocking, collective, nonblocking_collective, split, last = split };

long between(std::mt19937& random, long least, long most) { return std::uniform_int_distribution(least, most)(random); }

// Ranks that write the same byte write the same value, so the outcome is defined.
unsigned char value_at(long position, int seed) { return 1 + (position * 131 + position / 251 + seed) % 255; }

class FileViewTest : public FileTest {
 protected:
  struct View {
    MPI_Datatype type = MPI_BYTE;
    std::vector<long> places;  // of each byte in one element
    long extent = 0;
    long displacement = 0;

    long position_of(long offset) const {
      return displacement + offset / std::ssize(places) * extent + places[offset % std::ssize(places)];
    }
  };

  // Any constructors, in any nesting. The ranks' views overlap and leave holes.
  View nested_view(std::mt19937& own) {
    while (true) {
      const model::Type type = model::random_type(own);
      View view{.displacement = between(own, 0, 300)};
      for (const model::Entry& entry : type.map.entries) {
        for (long byte = 0; byte < entry.size; ++byte) view.places.push_back(entry.displacement + byte);
      }
      const bool ascending = std::ranges::adjacent_find(view.places, std::greater_equal()) == view.places.end();
      if (view.places.empty() || view.places[0] < 0 || !ascending || view.places.back() > 2000) continue;
      view.extent = view.places.back() + 1 - view.places[0] + between(own, 0, 1) * between(own, 0, 40);
      MPI_Type_create_resized(*type.handle, 0, view.extent, &view.type);
      keep(view.type);
      return view;
    }
  }

  // The ranks share out runs, of which a few may go to nobody.
  View dealt_view(std::mt19937& common) {
    const long longest = std::array{1, 9, 150, 6000}[between(common, 0, 3)];
    const long owners = size + between(common, 0, 1);
    View view{.displacement = between(common, 0, 5000)};
    std::vector<int> lengths;
    std::vector<int> starts;
    for (long run = 0, runs = size * between(common, 1, longest > 1000 ? 2 : 40); run < runs; ++run) {
      const long length = between(common, 1, longest);
      if ((run < size ? run : between(common, 0, owners - 1)) == rank) {
        lengths.push_back(static_cast<int>(length));
        starts.push_back(static_cast<int>(view.extent));
        for (long byte = 0; byte < length; ++byte) view.places.push_back(view.extent + byte);
      }
      view.extent += length;
    }
    MPI_Type_indexed(static_cast<int>(lengths.size()), lengths.data(), starts.data(), MPI_BYTE, &view.type);
    MPI_Type_create_resized(keep(view.type), 0, view.extent, &view.type);
    keep(view.type);
    return view;
  }

  static Hints random_hints(std::mt19937& common) {
    const auto choice = [&] { return std::array{"enable", "enable", "automatic", "disable"}[between(common, 0, 3)]; };
    const auto amount = [&] { return std::to_string(between(common, 0, 2) * between(common, 300, 6000)); };
    return {{"romio_cb_write", choice()},
            {"romio_cb_read", choice()},
            {"romio_ds_read", choice()},
            {"romio_ds_write", choice()},
            {"cb_buffer_size", amount()},
            {"ind_rd_buffer_size", amount()},
            {"cb_nodes", std::to_string(between(common, 0, 4))}};
  }

  long access(bool writes, Form form, long offset, void* data, int count, MPI_Datatype type) {
    MPI_Request request = MPI_REQUEST_NULL;
    const auto with = [&](auto write, auto read, auto... last) {
      writes ? write(file, offset, data, count, type, last...) : read(file, offset, data, count, type, last...);
    };
    switch (form) {
      case Form::independent: with(MPI_File_write_at, MPI_File_read_at, &status); break;
      case Form::nonblocking: with(MPI_File_iwrite_at, MPI_File_iread_at, &request); break;
      case Form::collective: with(MPI_File_write_at_all, MPI_File_read_at_all, &status); break;
      case Form::nonblocking_collective: with(MPI_File_iwrite_at_all, MPI_File_iread_at_all, &request); break;
      case Form::split:
        with(MPI_File_write_at_all_begin, MPI_File_read_at_all_begin);
        writes ? MPI_File_write_at_all_end(file, data, &status) : MPI_File_read_at_all_end(file, data, &status);
    }
    if (request != MPI_REQUEST_NULL) MPI_Wait(&request, &status);
    return count_of(status);
  }

  void check_round(int seed) {
    SCOPED_TRACE(seed);
    std::mt19937 common(seed);
    std::mt19937 own(seed * 100 + rank + 1);
    const View view = seed % 2 == 0 ? nested_view(own) : dealt_view(common);
    const long offset = between(own, 0, 1) * between(own, 0, 2 * std::ssize(view.places));
    const long most = between(common, 1, 12000) * std::ssize(view.places) / view.extent + 1;
    const int count = static_cast<int>(between(own, 0, 7) == 0 ? 0 : between(own, most / 2, most));
    const long pitch = between(own, 1, 2);  // of the bytes in memory
    const long lead = between(own, 0, 40);
    MPI_Datatype in_memory = every(pitch, 1);
    const auto form = [&] { return static_cast<Form>(between(common, 0, static_cast<long>(Form::last))); };

    Bytes expected(between(common, 0, 15000), 0xee);
    set_contents(expected);
    open(anew, random_hints(common));
    MPI_File_set_view(file, view.displacement, MPI_BYTE, view.type, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, between(common, 0, 7) == 0 ? 1 : 0);

    long end = count > 0 ? view.position_of(offset + count - 1) + 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &end, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    Bytes written(end);
    Bytes memory(lead + count * pitch + 1);
    for (long index = 0; index < count; ++index) {
      const long position = view.position_of(offset + index);
      memory[lead + index * pitch] = written[position] = value_at(position, seed);
    }
    EXPECT_EQ(access(true, form(), offset, &memory[lead], count, in_memory), count);
    MPI_Allreduce(MPI_IN_PLACE, written.data(), static_cast<int>(end), MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    expected.resize(std::max(expected.size(), written.size()));
    for (long at = 0; at < end; ++at) expected[at] = written[at] != 0 ? written[at] : expected[at];
    EXPECT_TRUE(contents() == expected);

    const long length = between(common, 0, 1) == 0 ? end : between(common, 0, end);
    MPI_File_set_size(file, length);
    long readable = 0;
    while (view.position_of(readable) < length) ++readable;
    const long got = std::clamp<long>(readable - offset, 0, count);
    std::fill(memory.begin() + lead + got * pitch, memory.end(), 0);
    Bytes read(memory.size());
    EXPECT_EQ(access(false, form(), offset, &read[lead], count, in_memory), got);
    EXPECT_TRUE(read == memory);

    MPI_Offset position = 0;
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &position);
    EXPECT_EQ(position, readable);
    MPI_File_get_byte_offset(file, offset, &position);
    EXPECT_EQ(position, view.position_of(offset));
  }
};

TEST_F(FileViewTest, RandomAccessesMatchASerialModel) {
  const char* rounds = std::getenv("WEFT_TEST_FILE_ROUNDS");
  for (int seed = 0; seed < (rounds != nullptr ? std::stoi(rounds) : 60); ++seed) check_round(seed);
}

// As many bytes are written as the stretch has, but half of them twice.
TEST_F(FileViewTest, OverlapsDoNotHideHoles) {
  set_contents(Bytes(4096, 7));
  open(anew, {{"romio_cb_write", "enable"}});
  MPI_File_set_view(file, 0, MPI_BYTE, every(8L * size, 8), "native", MPI_INFO_NULL);
  const int runs = 512 / size;
  MPI_File_write_all(file, Bytes(8L * runs, 1).data(), 8 * runs, MPI_BYTE, &status);
  EXPECT_EQ(std::ranges::count(contents(), 7), 4096 - 8 * runs);
}

TEST_F(FileViewTest, IndependentWritesLeaveEachOthersBytesAlone) {
  constexpr int count = 20000;
  open();
  interleave(1);
  for (int round = 1; round <= 8; ++round) {
    MPI_File_set_info(file, Info(Hints{{"romio_ds_write", round % 2 == 0 ? "enable" : "automatic"}}).handle);
    MPI_File_write_at(file, 0, Bytes(count, round * size + rank).data(), count, MPI_BYTE, &status);
    Bytes expected(std::size_t{count} * size);
    for (std::size_t at = 0; at < expected.size(); ++at) expected[at] = round * size + at % size;
    EXPECT_TRUE(contents() == expected);
  }
}

TEST_F(FileViewTest, AViewOfTrillionsOfRunsCostsNoMemoryAndAGapNoTime) {
  constexpr MPI_Count count = 1 << 20;
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Datatype rows = MPI_DATATYPE_NULL;
  MPI_Type_vector_c(count, 1, size + 1, MPI_BYTE, &row);
  MPI_Type_create_hvector_c(count * 4, 1, count * (size + 2), keep(row), &rows);
  open(anew, {{"romio_cb_write", "enable"}, {"romio_cb_read", "enable"}, {"cb_buffer_size", "64"}});
  MPI_File_set_view(file, rank, MPI_BYTE, keep(rows), "native", MPI_INFO_NULL);
  MPI_Offset position = 0;
  MPI_File_get_byte_offset(file, count * count + 5, &position);
  EXPECT_EQ(position, rank + count * count * (size + 2) + 5L * (size + 1));

  const MPI_Offset offset = count * (1 + 500L * rank) - 2;
  const Bytes out{1, 2, 3, static_cast<unsigned char>(rank)};
  Bytes in(4);
  MPI_File_write_at_all(file, offset, out.data(), 4, MPI_BYTE, &status);
  MPI_File_read_at_all(file, offset, in.data(), 4, MPI_BYTE, &status);
  EXPECT_EQ(in, out);
}

TEST_F(FileViewTest, AReadOnlyViewMayRepeatBytes) {
  set_contents({0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  open(MPI_MODE_RDONLY, {{"romio_cb_read", "enable"}});
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 3, 1, MPI_BYTE, &type);
  MPI_File_set_view(file, 0, MPI_BYTE, keep(type), "native", MPI_INFO_NULL);
  Bytes in(18);
  MPI_File_read_all(file, in.data(), 18, MPI_BYTE, &status);
  EXPECT_EQ(count_of(status), 14);
  EXPECT_EQ(in, (Bytes{0, 1, 2, 1, 2, 3, 4, 5, 6, 5, 6, 7, 8, 9, 0, 0, 0, 0}));
}

TEST_F(FileViewTest, ViewsThatTheStandardForbidsAreRefusedOnAllRanks) {
  let_errors_return();
  open();
  const auto error_of = [&](std::array<int, 2> starts, MPI_Datatype etype = MPI_INT, MPI_Offset displacement = 0) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_indexed_block(2, 3, starts.data(), MPI_INT, &type);
    keep(type);
    if (rank != size - 1) return MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    return MPI_File_set_view(file, displacement, etype, type, "native", MPI_INFO_NULL);
  };
  EXPECT_EQ(error_of({-1, 4}), MPI_ERR_IO);
  EXPECT_EQ(error_of({4, 0}), MPI_ERR_IO);
  EXPECT_EQ(error_of({0, 2}), MPI_ERR_IO);
  EXPECT_EQ(error_of({0, 4}, MPI_C_DOUBLE_COMPLEX), MPI_ERR_TYPE);
  EXPECT_EQ(error_of({0, 4}, MPI_INT, -8), MPI_ERR_ARG);
  EXPECT_EQ(error_of({0, 4}, MPI_INT, MPI_DISPLACEMENT_CURRENT), MPI_ERR_ARG);
  EXPECT_EQ(error_of({0, 4}), MPI_SUCCESS);
  EXPECT_EQ(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "morse", MPI_INFO_NULL), MPI_ERR_UNSUPPORTED_DATAREP);
}

}  // namespace
}  // namespace files
