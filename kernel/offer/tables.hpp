// The tables through which plugins use the kernel's datatypes, messages and requests.
#pragma once

#include "schemas/teams.h"

namespace weft {

extern const weft_datatype_services datatype_services;
extern const weft_team_services team_services;

}  // namespace weft
