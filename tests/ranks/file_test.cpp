// Opening, describing and positioning files, their representations and their error handlers.
#include <memory>
#include <tuple>

#include "tests/ranks/files.hpp"

namespace files {
namespace {

MPI_Offset ask(int (*call)(MPI_File, MPI_Offset*), MPI_File file) {
  MPI_Offset answer = -1;
  call(file, &answer);
  return answer;
}

std::string hint_of(MPI_File file, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_File_get_info(file, &info);
  std::array<char, MPI_MAX_INFO_VAL> value{};
  int length = value.size();
  int found = 0;
  MPI_Info_get_string(info, key, &length, value.data(), &found);
  MPI_Info_free(&info);
  return found != 0 ? value.data() : "(none)";
}

TEST_F(FileTest, BadPathsAndModesGiveTheirClassOnAllRanks) {
  let_errors_return();
  const auto error_of = [&](const std::string& name, int mode) {
    return MPI_File_open(MPI_COMM_WORLD, name.c_str(), mode, MPI_INFO_NULL, &file);
  };
  EXPECT_EQ(error_of(path, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
  EXPECT_EQ(error_of(path + "/below", anew), MPI_ERR_NO_SUCH_FILE);
  EXPECT_EQ(error_of(folder, MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
  EXPECT_EQ(error_of(folder + "/" + std::string(5000, 'x'), anew), MPI_ERR_BAD_FILE);
  EXPECT_EQ(error_of("", anew), MPI_ERR_BAD_FILE);
  EXPECT_EQ(MPI_File_delete(path.c_str(), MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
  for (const int mode : {0, MPI_MODE_RDONLY | MPI_MODE_RDWR, MPI_MODE_RDONLY | MPI_MODE_CREATE,
                         MPI_MODE_RDWR | MPI_MODE_SEQUENTIAL, anew | MPI_MODE_NOCHECK}) {
    EXPECT_EQ(error_of(path, rank == size - 1 ? mode : anew), MPI_ERR_AMODE);
  }
  EXPECT_EQ(open(anew | MPI_MODE_EXCL), MPI_SUCCESS);
  EXPECT_EQ(open(anew | MPI_MODE_EXCL), MPI_ERR_FILE_EXISTS);
  EXPECT_EQ(error_of(path + "/below", anew), MPI_ERR_BAD_FILE);
  EXPECT_EQ(error_of(rank == size - 1 ? path + "?" : path, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
  EXPECT_EQ(open(rank == 0 ? MPI_MODE_RDONLY : MPI_MODE_RDWR), size > 1 ? MPI_ERR_NOT_SAME : MPI_SUCCESS);
}

TEST_F(FileTest, BadArgumentsOfAnAccessAreRefused) {
  let_errors_return();
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  open(MPI_MODE_CREATE | MPI_MODE_WRONLY);
  EXPECT_EQ(MPI_File_read(file, &value, 1, MPI_INT, &status), MPI_ERR_ACCESS);
  MPI_File_set_view(file, 0, MPI_INT, every(1000, 1, MPI_INT), "native", MPI_INFO_NULL);
  EXPECT_EQ(MPI_File_write(file, &value, 3, MPI_BYTE, &status), MPI_ERR_TYPE);
  EXPECT_EQ(MPI_File_write_at(file, -1, &value, 1, MPI_INT, &status), MPI_ERR_ARG);
  EXPECT_EQ(MPI_File_write_at(file, 1L << 62, &value, 1, MPI_INT, &status), MPI_ERR_ARG);
  EXPECT_EQ(MPI_File_write_at(file, 1L << 55, &value, 1, MPI_INT, &status), MPI_ERR_ARG);
  EXPECT_EQ(MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
  EXPECT_EQ(MPI_File_write_all_end(file, &value, &status), MPI_ERR_OTHER);
  const int count = rank == size - 1 ? -1 : 0;
  EXPECT_EQ(MPI_File_write_all(file, &value, count, MPI_INT, &status), MPI_ERR_COUNT);
  const int started = MPI_File_iwrite_all(file, &value, count, MPI_INT, &request);
  EXPECT_EQ(count < 0 ? started : MPI_Wait(&request, &status), MPI_ERR_COUNT);
  EXPECT_EQ(MPI_File_set_size(file, rank), size > 1 ? MPI_ERR_NOT_SAME : MPI_SUCCESS);
  EXPECT_EQ(ask(MPI_File_get_position, file), 0);

  open(MPI_MODE_RDONLY);
  EXPECT_EQ(MPI_File_write_shared(file, &value, 1, MPI_INT, &status), MPI_ERR_READ_ONLY);
  EXPECT_EQ(MPI_File_preallocate(file, 1), MPI_ERR_READ_ONLY);
  MPI_File_read_all_begin(file, &value, 1, MPI_INT);
  EXPECT_EQ(MPI_File_read_all_begin(file, &value, 1, MPI_INT), MPI_ERR_OTHER);
  EXPECT_EQ(MPI_File_read_ordered_end(file, &value, &status), MPI_ERR_OTHER);
  EXPECT_EQ(MPI_File_read_all_end(file, &value, &status), MPI_SUCCESS);
  MPI_File stale = file;
  MPI_File_close(&file);
  EXPECT_EQ(MPI_File_sync(stale), MPI_ERR_FILE);
}

std::vector<MPI_File> handled;

void forgive(MPI_File* file, int* code, ...) {
  handled.push_back(*file);
  *code = MPI_SUCCESS;
}

TEST_F(FileTest, AFileGetsTheHandlerOfTheNullFileWhichMayChangeTheCode) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_File_create_errhandler(forgive, &handler);
  MPI_File_set_errhandler(MPI_FILE_NULL, handler);
  MPI_Errhandler_free(&handler);
  handled.clear();
  EXPECT_EQ(open(MPI_MODE_RDONLY), MPI_SUCCESS);
  open();
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_seek(file, 0, -5);
  MPI_File_call_errhandler(file, MPI_ERR_IO);
  EXPECT_EQ(handled, (std::vector{MPI_FILE_NULL, file, file}));
}

TEST_F(FileTest, OnlyAKnownPrefixIsNoPartOfTheName) {
  for (const char* prefix : {"ufs:", "lustre:", "NFS:"}) {
    MPI_File_open(MPI_COMM_WORLD, (prefix + path).c_str(), anew | MPI_MODE_EXCL, MPI_INFO_NULL, &file);
    EXPECT_EQ(access(path.c_str(), F_OK), 0);
    MPI_File_close(&file);
    if (rank == 0) MPI_File_delete((prefix + path).c_str(), MPI_INFO_NULL);
  }
  const std::unique_ptr<char, decltype(&std::free)> before(getcwd(nullptr, 0), std::free);
  EXPECT_EQ(chdir(folder.c_str()), 0);
  MPI_File_open(MPI_COMM_WORLD, "12:30", anew | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  EXPECT_EQ(chdir(before.get()), 0);
  EXPECT_EQ(access((folder + "/12:30").c_str(), F_OK), 0);
  MPI_File_close(&file);
  EXPECT_NE(access((folder + "/12:30").c_str(), F_OK), 0);
}

TEST_F(FileTest, HintsAreReportedAsTheyAreUsed) {
  open(anew, {{"file_perm", "0600"}, {"cb_nodes", "1000"}, {"cb_buffer_size", "-3"}, {"striping_factor", "4"}});
  struct stat made{};
  stat(path.c_str(), &made);
  EXPECT_EQ(made.st_mode & ALLPERMS, 0600U);
  EXPECT_EQ(hint_of(file, "cb_nodes"), std::to_string(size));
  EXPECT_GT(std::stol(hint_of(file, "cb_buffer_size")), 0);
  EXPECT_EQ(hint_of(file, "striping_factor"), "(none)");
  EXPECT_EQ(hint_of(file, "filename"), path);
  MPI_File_set_info(file,
                    Info({{"collective_buffering", "false"}, {"cb_buffer_size", std::to_string(999 + rank)}}).handle);
  EXPECT_EQ(hint_of(file, "romio_cb_write"), "disable");
  EXPECT_EQ(hint_of(file, "cb_buffer_size"), "999");
  EXPECT_EQ(hint_of(file, "file_perm"), "0600");
}

TEST_F(FileTest, SizesAndPointersFollowTheStandard) {
  set_contents(Bytes(10, 1));
  open(MPI_MODE_RDWR | MPI_MODE_APPEND);
  EXPECT_EQ(ask(MPI_File_get_position, file), 10);
  EXPECT_EQ(ask(MPI_File_get_position_shared, file), 10);
  MPI_File_preallocate(file, 4);
  EXPECT_EQ(ask(MPI_File_get_size, file), 10);
  MPI_File_preallocate(file, 22);
  MPI_File_sync(file);
  EXPECT_EQ(ask(MPI_File_get_size, file), 22);

  MPI_File_set_view(file, 4, MPI_INT, every(2, 1, MPI_INT), "native", MPI_INFO_NULL);
  EXPECT_EQ(ask(MPI_File_get_position_shared, file), 0);
  std::array<int, 5> in{};
  MPI_File_read(file, in.data(), 5, MPI_INT, &status);
  EXPECT_EQ(count_of(status), 10);
  EXPECT_EQ(ask(MPI_File_get_position, file), 5);
  MPI_File_seek_shared(file, -1, MPI_SEEK_END);
  MPI_File_seek_shared(file, 4, MPI_SEEK_CUR);
  EXPECT_EQ(ask(MPI_File_get_position_shared, file), 6);

  MPI_Offset displacement = 0;
  MPI_Datatype etype = MPI_DATATYPE_NULL;
  MPI_Datatype filetype = MPI_DATATYPE_NULL;
  std::array<char, MPI_MAX_DATAREP_STRING> representation{};
  MPI_File_get_view(file, &displacement, &etype, &filetype, representation.data());
  MPI_Aint extent = 0;
  MPI_File_get_type_extent(file, keep(filetype), &extent);
  EXPECT_EQ(std::tuple(displacement, etype, extent), std::tuple(4, MPI_INT, 8));
  EXPECT_STREQ(representation.data(), "native");
}

TEST_F(FileTest, ReadsAreRightAtAnyDistanceFromAPageAndUpToTheEnd) {
  constexpr int page = 4096;
  constexpr int asked = 40 * page;
  Bytes bytes(asked + 100);
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = at * 7 % 251;
  set_contents(bytes);
  open(MPI_MODE_RDONLY);
  for (const int distance : {0, 1, 16, 31, 32}) {
    for (const int there : {asked + 100, asked - 5, 32 * page + 3, 17, 16, 3, 0}) {
      Bytes in(asked + 2 * page, 255);
      const auto offset = std::ssize(bytes) - there;
      const auto start = (offset + distance - reinterpret_cast<std::uintptr_t>(in.data())) % page;
      Bytes expected = in;
      std::copy_n(bytes.begin() + offset, std::min(there, asked), &expected[start]);
      MPI_File_read_at(file, offset, &in[start], asked, MPI_BYTE, &status);
      EXPECT_EQ(count_of(status), std::min(there, asked));
      EXPECT_TRUE(in == expected) << distance << " bytes past, with " << there << " left in the file";
    }
  }
}

TEST_F(FileTest, ASequentialFileTakesItsDisplacementFromTheSharedPointer) {
  let_errors_return();
  open(MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
  const unsigned char mark = rank;
  EXPECT_EQ(MPI_File_write(file, &mark, 1, MPI_BYTE, &status), MPI_ERR_UNSUPPORTED_OPERATION);
  MPI_File_write_shared(file, "\x09", 1, MPI_BYTE, &status);
  MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
  MPI_File_write_ordered(file, &mark, 1, MPI_BYTE, &status);
  Bytes expected(size, 9);
  for (int other = 0; other < size; ++other) expected.push_back(other);
  EXPECT_EQ(contents(), expected);
}

TEST_F(FileTest, External32ScalesTheViewAndReportsWholeItems) {
  let_errors_return();
  open();
  MPI_File_set_view(file, 4L * rank, MPI_LONG, every(size, 1, MPI_LONG), "external32", MPI_INFO_NULL);
  std::array<long, 2> out{rank, -2};
  MPI_File_write_all(file, out.data(), 2, MPI_LONG, &status);
  EXPECT_EQ(count_of(status, MPI_LONG), 2);
  Bytes expected(4L * size);
  for (int other = 0; other < size; ++other) {
    expected[4 * other + 3] = other;
    expected.insert(expected.end(), {255, 255, 255, 254});
  }
  EXPECT_EQ(contents(), expected);

  MPI_Datatype triple = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(3, MPI_LONG, &triple);
  std::array<long, 3> in{7, 7, 7};
  MPI_File_read_at_all(file, 0, in.data(), 1, keep(triple), &status);
  EXPECT_EQ(count_of(status, MPI_LONG), 2);
  EXPECT_EQ(in, (std::array<long, 3>{rank, -2, 7}));

  out[0] = rank == size - 1 ? 1L << 40 : 0;
  EXPECT_EQ(MPI_File_write_all(file, out.data(), 2, MPI_LONG, &status), MPI_ERR_CONVERSION);
}

TEST_F(FileTest, ExtentsInAFileScaleOnlyWhatWasGivenInElements) {
  open();
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const auto extent_after = [&](int /*made*/) {
    MPI_Aint extent = 0;
    MPI_File_get_type_extent(file, keep(type), &extent);
    return extent;
  };
  const std::array lengths{1, 2};
  const std::array starts{0, 5};
  const std::array<MPI_Aint, 2> places{0, 21};
  const std::array<MPI_Count, 2> wide{2, 9};
  const std::array members{MPI_CHAR, MPI_LONG_INT};
  const int cyclic = MPI_DISTRIBUTE_CYCLIC;
  EXPECT_EQ(extent_after(MPI_Type_vector(2, 1, 3, MPI_LONG, &type)), 16);
  EXPECT_EQ(extent_after(MPI_Type_dup(type, &type)), 16);
  EXPECT_EQ(extent_after(MPI_Type_create_hvector_c(2, 1, 100, type, &type)), 116);
  EXPECT_EQ(extent_after(MPI_Type_create_resized(type, 4, 50, &type)), 50);
  EXPECT_EQ(extent_after(MPI_Type_indexed(2, lengths.data(), starts.data(), MPI_LONG, &type)), 28);
  EXPECT_EQ(extent_after(MPI_Type_create_hindexed(2, lengths.data(), places.data(), MPI_LONG, &type)), 29);
  EXPECT_EQ(extent_after(MPI_Type_create_indexed_block_c(2, 3, wide.data(), MPI_LONG, &type)), 40);
  EXPECT_EQ(extent_after(MPI_Type_create_hindexed_block(2, 3, places.data(), MPI_LONG, &type)), 33);
  EXPECT_EQ(extent_after(MPI_Type_create_struct(2, lengths.data(), places.data(), members.data(), &type)), 37);
  EXPECT_EQ(extent_after(MPI_Type_create_darray_c(2, 1, 1, &wide[1], &cyclic, lengths.data(), &lengths[1], MPI_ORDER_C,
                                                  MPI_LONG, &type)),
            36);
}

// Each int is one byte in the file.
template <bool Writes, class Count>
int convert_digits(void* memory, MPI_Datatype type, Count count, void* in_file, MPI_Offset position, void* /*state*/) {
  int size = 0;
  if (MPI_Type_size(type, &size) != MPI_SUCCESS) return MPI_ERR_TYPE;
  for (Count index = 0; index < count; ++index) {
    int& number = static_cast<int*>(memory)[position + index];
    char& digit = static_cast<char*>(in_file)[index];
    if (Writes && number > 9) return MPI_ERR_ARG;
    Writes ? static_cast<void>(digit = static_cast<char>('0' + number)) : static_cast<void>(number = digit - '0');
  }
  return MPI_SUCCESS;
}

int digit_extent(MPI_Datatype /*type*/, MPI_Aint* extent, void* /*state*/) {
  *extent = 1;
  return MPI_SUCCESS;
}

TEST_F(FileTest, TheProgramsOwnRepresentationConvertsBothWays) {
  let_errors_return();
  MPI_Register_datarep("digits", convert_digits<false, int>, convert_digits<true, int>, digit_extent, nullptr);
  MPI_Register_datarep_c("read digits", convert_digits<false, MPI_Count>, MPI_CONVERSION_FN_NULL_C, digit_extent,
                         nullptr);
  EXPECT_EQ(MPI_Register_datarep("native", nullptr, nullptr, digit_extent, nullptr), MPI_ERR_DUP_DATAREP);
  open();
  MPI_File_set_view(file, rank, MPI_INT, every(size, 1, MPI_INT), "digits", MPI_INFO_NULL);
  const std::array out{1, 2, 30};
  EXPECT_EQ(MPI_File_write_at(file, 0, out.data(), 3, MPI_INT, &status), MPI_ERR_CONVERSION);
  MPI_File_write_all(file, out.data(), 2, MPI_INT, &status);
  Bytes expected(size, '1');
  expected.insert(expected.end(), size, '2');
  EXPECT_EQ(contents(), expected);

  MPI_File_set_view(file, rank, MPI_INT, every(size, 1, MPI_INT), "read digits", MPI_INFO_NULL);
  MPI_Datatype triple = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(3, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  std::array in{0, 0, 30};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iread_all(file, in.data(), 1, triple, &request);
  MPI_Type_free(&triple);
  EXPECT_EQ(MPI_Wait(&request, &status), MPI_SUCCESS);
  EXPECT_EQ(count_of(status, MPI_INT), 2);
  EXPECT_EQ(in, out);
}

}  // namespace
}  // namespace files
