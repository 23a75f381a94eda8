// What the tests of files share: a folder for each test, hints, and a look at a file's bytes from outside MPI.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "tests/ranks/ranks.hpp"

namespace files {

using Bytes = std::vector<unsigned char>;
using Hints = std::map<std::string, std::string>;

constexpr int anew = MPI_MODE_CREATE | MPI_MODE_RDWR;

class Info {
 public:
  explicit Info(const Hints& hints) {
    MPI_Info_create(&handle);
    for (const auto& [key, value] : hints) MPI_Info_set(handle, key.c_str(), value.c_str());
  }
  Info(const Info&) = delete;
  ~Info() { MPI_Info_free(&handle); }

  MPI_Info handle = MPI_INFO_NULL;
};

inline MPI_Count count_of(const MPI_Status& status, MPI_Datatype type = MPI_BYTE) {
  MPI_Count count = 0;
  MPI_Get_count_c(&status, type, &count);
  return count;
}

// Any error ends the job, unless the test lets errors return.
class FileTest : public testing::Test {
 protected:
  FileTest() {
    std::array<char, 1024> name{};
    (testing::TempDir() + "weft-XXXXXX").copy(name.data(), name.size() - 1);
    if (rank == 0 && mkdtemp(name.data()) == nullptr) MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Bcast(name.data(), name.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
    folder = name.data();
    path = folder + "/file";
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  }

  // Also shows that nothing but the file was ever left in the folder.
  ~FileTest() override {
    if (file != MPI_FILE_NULL) MPI_File_close(&file);
    let_errors_return();
    for (MPI_Datatype& type : types_) MPI_Type_free(&type);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank != 0) return;
    unlink(path.c_str());
    EXPECT_EQ(rmdir(folder.c_str()), 0);
  }

  static void let_errors_return() { MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN); }

  int open(int mode = anew, const Hints& hints = {}) {
    if (file != MPI_FILE_NULL) MPI_File_close(&file);
    return MPI_File_open(MPI_COMM_WORLD, path.c_str(), mode, Info(hints).handle, &file);
  }

  MPI_Datatype keep(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return types_.emplace_back(type);
  }

  // `length` elements in every `stride`.
  MPI_Datatype every(MPI_Aint stride, int length, MPI_Datatype element = MPI_BYTE) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const std::array<int, 3> shape{static_cast<int>(stride), length, 0};
    MPI_Type_create_subarray(1, shape.data(), &shape[1], &shape[2], MPI_ORDER_C, element, &type);
    return keep(type);
  }

  // Deals the file to the ranks in runs of `length` bytes.
  int interleave(int length) {
    return MPI_File_set_view(file, MPI_Offset{rank} * length, MPI_BYTE, every(MPI_Aint{size} * length, length),
                             "native", MPI_INFO_NULL);
  }

  // These two are collective. They go past the system calls that some tests replace.
  Bytes contents() const {
    MPI_Barrier(MPI_COMM_WORLD);
    const int descriptor = ::open(path.c_str(), O_RDONLY);
    Bytes bytes(lseek(descriptor, 0, SEEK_END));
    EXPECT_EQ(syscall(SYS_pread64, descriptor, bytes.data(), bytes.size(), 0L), std::ssize(bytes));
    close(descriptor);
    MPI_Barrier(MPI_COMM_WORLD);
    return bytes;
  }

  void set_contents(const Bytes& bytes) const {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
      const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT, 0600);
      EXPECT_EQ(write(descriptor, bytes.data(), bytes.size()), std::ssize(bytes));
      EXPECT_EQ(ftruncate(descriptor, std::ssize(bytes)), 0);
      close(descriptor);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }

  const int rank = ranks::rank_in();
  const int size = ranks::size_of();
  std::string folder;
  std::string path;
  MPI_File file = MPI_FILE_NULL;
  MPI_Status status{};

 private:
  std::vector<MPI_Datatype> types_;
};

}  // namespace files
