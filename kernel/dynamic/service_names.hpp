// Service names lead to ports. They belong to the user, across jobs, and last no longer than their publisher.
#pragma once

#include <string>
#include <string_view>

#include "kernel/error/result.hpp"

namespace weft {

Result<> publish_service(std::string_view service, std::string_view port);
Result<> unpublish_service(std::string_view service, std::string_view port);
void unpublish_services();
Result<std::string> look_up_service(std::string_view service);

}  // namespace weft
