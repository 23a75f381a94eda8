// This host's name and network addresses. No name is ever resolved.
#pragma once

#include <string>
#include <vector>

namespace weft::launch {

std::string host_name();
bool is_numeric_address(const std::string& text);
// Whether two names, in either case and with or without their domain, are of one host.
bool is_same_host(const std::string& one, const std::string& other);
bool is_this_host(const std::string& name);

// Those at which other hosts may reach this one, IPv4 first. Loopback comes only if there is no other.
// `interface`, unless empty, is the only one to look at.
std::vector<std::string> own_addresses(const std::string& interface = "");

}  // namespace weft::launch
