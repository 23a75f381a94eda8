// Talk is how the trace hooks of a team's ranks send each other bytes. It fails only if the other rank has.
#pragma once

#include <optional>
#include <span>

#include "schemas/teams.h"

namespace weft::trace {

enum class Topic : std::int32_t { clock, go_on, timeline, traffic, last_word };

struct Talk {
  template <class T>
  bool send(std::int32_t to, Topic topic, std::span<T> items) const {
    const weft_buffer bytes{const_cast<std::remove_const_t<T>*>(items.data()),
                            static_cast<std::int64_t>(items.size_bytes())};
    return services.send(&team, &bytes, to, static_cast<std::int32_t>(topic)) == MPI_SUCCESS;
  }

  // Takes that rank's next message, whose tag is its topic.
  template <class T>
  std::optional<weft_arrival> receive(std::int32_t from, std::span<T> room) const {
    const weft_buffer bytes{room.data(), static_cast<std::int64_t>(room.size_bytes())};
    weft_arrival arrival{};
    if (services.receive(&team, &bytes, from, MPI_ANY_TAG, &arrival) != MPI_SUCCESS) return std::nullopt;
    return arrival;
  }

  std::int32_t node_of(std::int32_t rank) const { return team.nodes != nullptr ? team.nodes[rank] : 0; }

  const weft_team_services& services;
  weft_team& team;
};

}  // namespace weft::trace
