// How a process hears of failures and revocations, and tells of them. The agents spread both, and between jobs also
// the bulletins, so the news reaches everybody whoever dies meanwhile.
//
// Call these with no lane held, unless they say otherwise.
#pragma once

#include <string_view>

#include "kernel/group/process.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "schemas/agent.pb-c.h"

namespace weft {

class Channel;
class Lane;
class Series;

// Whether the job outlives a rank that fails. The job has been joined.
bool tolerates_failures();

void hear_notice(const Weft__Agent__Notice& notice);
// The process is dead for sure. When this returns, no call waits for it any more.
void learn_of_loss(ProcessName process);
// The same for a guest of which no agent has told, so the rest of this job may not know yet.
void suspect_loss(ProcessName process);

// Revokes the team's endpoint on all of its members.
void revoke(const Series& team);

CommunicatorName name_of(const Series& team);
// Needs the lane's lock. Tells a peer of a revocation ahead of whatever is sent to it next. False if there is no room.
bool forewarn(Lane& lane, Channel& peer, CommunicatorName revoked);
// Needs the lane's lock. Takes in a letter in which another process tells of failures and revocations.
void hear_mishaps(Lane& lane, std::string_view letter);

}  // namespace weft
