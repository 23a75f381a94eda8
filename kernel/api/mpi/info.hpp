// The entry points for info objects.
#pragma once

#include <string>
#include <string_view>

#include "kernel/object/info.hpp"

namespace weft {

// MPI_INFO_ENV. The first call binds the handle, so that a job that never asks reads no file for it.
Info& environment_info();

namespace mpi {

Result<Ref<Info>> info_create();
Result<Ref<Info>> info_create_env(int argc, char** argv);
Result<Ref<Info>> info_dup(const Info& info);
Result<> info_free(const Info& info);

Result<> info_set(Info& info, std::string_view key, std::string_view value);
Result<> info_delete(Info& info, std::string_view key);

Result<> info_get_string(const Info& info, std::string_view key, std::string& value, int& found);
Result<> info_get_valuelen(const Info& info, std::string_view key, int& length, int& found);
Result<int> info_get_nkeys(const Info& info);
Result<std::string> info_get_nthkey(const Info& info, int position);

}  // namespace mpi
}  // namespace weft
