// The registry of all settings, the kernel's and the plugins', for those who list them or look them up by name.
#pragma once

#include <span>
#include <string_view>

#include "kernel/control/setting.hpp"
#include "kernel/error/result.hpp"

namespace weft {

// The first call reads the files, the environment and the plugins' descriptors. The list never changes after that,
// and its values only through change_setting.
Result<std::span<const Setting>> all_settings();

// Null if there is none of that name, or if all_settings fails.
const Setting* find_setting(std::string_view name);

// Whether there is such a setting and it would take the value. Changes nothing.
Result<> check_setting(std::string_view name, std::string_view spelling);

// plugin_path is not: it has been used by the time that anyone can name a setting.
bool is_changeable(const Setting& setting);
// Whether load_settings has been called.
bool settings_are_fixed();
// A copy that is safe while another thread changes the setting.
Setting snapshot(const Setting& setting);
// Fails with MPI_ERR_ARG for a bad value, and with MPI_ERR_READ_ONLY for a new one after load_settings.
Result<> change_setting(const Setting& setting, std::string_view spelling, std::string_view origin);

}  // namespace weft
