// Summary is the times of some ranks: of one at first, and of more as others' are merged in. It travels as its bytes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "schemas/teams.h"

namespace weft::timing {

enum class Section : std::int32_t { phase, init_or_finalize, call, all_calls, whole_run };

class Summary {
 public:
  // Of this rank, which then adds each name once.
  explicit Summary(std::int32_t rank);
  void add(Section section, std::string_view name, std::int64_t count, std::int64_t bytes, std::int64_t time);

  // Collective. Rank 0 of the team then has those of all ranks that could be heard.
  void gather(const weft_team_services& services, weft_team& team);
  std::string table(std::int32_t job_size) const;

 private:
  struct Extreme {
    std::int64_t time;
    std::int32_t rank;
  };
  struct Row {
    Section section;
    std::array<char, 60> name;
    std::int32_t ranks;  // that it tells of, if only with a 0
    double count;
    double bytes;
    double time;
    Extreme least;
    Extreme most;
  };

  static void merge(Row& row, const Row& other);
  void merge(const std::vector<Row>& others);
  static std::string line(const Row& row, std::size_t width, double whole_time);

  // The first is a blank one, which stands for any that the ranks lack.
  std::vector<Row> rows_;
};

}  // namespace weft::timing
