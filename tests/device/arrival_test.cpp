// A driver that comes after MPI_Init. These tests run first, and in this order.
#include <link.h>
#include <mpi-ext.h>

#include <string_view>

#include "tests/device/devices.hpp"

namespace devices {
namespace {

bool is_loaded(std::string_view part) {
  const auto has_part = [](dl_phdr_info* library, std::size_t /*size*/, void* wanted) -> int {
    return std::string_view(library->dlpi_name).find(*static_cast<std::string_view*>(wanted)) != std::string_view::npos;
  };
  return dl_iterate_phdr(has_part, &part) != 0;
}

void talk_to_self(int times) {
  for (int sent = 0, received = -1; sent < times; ++sent) {
    MPI_Send(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Recv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
}

std::string memory_kinds(MPI_Info info) {
  std::array<char, 200> value{};
  int length = value.size();
  int found = 0;
  MPI_Info_get_string(info, "mpi_memory_alloc_kinds", &length, value.data(), &found);
  MPI_Info_free(&info);
  return value.data();
}

TEST(Arrival, SupportIsReportedWithoutLoadingAnything) {
  static_assert(MPIX_CUDA_AWARE_SUPPORT == 1);
  EXPECT_EQ(MPIX_Query_cuda_support(), 1);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm_get_info(MPI_COMM_WORLD, &info);
  EXPECT_EQ(memory_kinds(info), "mpi,system,cuda");

  MPI_Session session = MPI_SESSION_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_memory_alloc_kinds", "cuda,cuda:managed,cuda:teapot,rocm:device");
  MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Info_free(&info);
  MPI_Session_get_info(session, &info);
  EXPECT_EQ(memory_kinds(info), "mpi,system,cuda,cuda:managed");
  MPI_Session_finalize(&session);
  EXPECT_FALSE(is_loaded("/memory-"));
}

TEST(Arrival, AnotherLibraryLoadsNoPluginAndCanBeUnloaded) {
  talk_to_self(600);
  void* const library = dlopen("libanl.so.1", RTLD_NOW);
  ASSERT_NE(library, nullptr);
  talk_to_self(600);
  dlclose(library);
  EXPECT_FALSE(is_loaded("libanl"));
  EXPECT_FALSE(is_loaded("/memory-"));
}

// Whether the shortcuts are back shows only in their speed. They are when Weft's own library is the last.
TEST(Arrival, TheDriverIsNoticedByTheVeryNextShortcut) {
  const auto marker_is_last = [] {
    link_map* link = nullptr;
    dlinfo(dlopen(nullptr, RTLD_NOW), RTLD_DI_LINKMAP, &link);
    while (link->l_next != nullptr) link = link->l_next;
    return std::string_view(link->l_name).ends_with("libweft-marker.so");
  };
  ASSERT_NE(dlopen("libanl.so.1", RTLD_NOW), nullptr);
  const double patience_ends = MPI_Wtime() + 20;
  while (!marker_is_last() && MPI_Wtime() < patience_ends) talk_to_self(100);
  ASSERT_TRUE(marker_is_last());
  talk_to_self(100);

  const Array sent(Ints{42});
  int received = 0;
  MPI_Send(sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
  MPI_Recv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, 42);
  EXPECT_TRUE(is_loaded("/memory-"));
  EXPECT_EQ(MPIX_Query_cuda_support(), 1);
  EXPECT_TRUE(the_gpu().is_undisturbed());
}

}  // namespace
}  // namespace devices
