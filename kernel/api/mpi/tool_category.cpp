// The categories of the tool information interface.
#include <algorithm>
#include <vector>

#include "kernel/api/mpi/tool.hpp"
#include "kernel/api/mpi/tool_interface.hpp"

namespace weft::mpi {
namespace {

struct Category {
  std::string name;
  std::string description;
  std::vector<int> settings;
  std::vector<int> variables;
  std::vector<int> events;
  std::vector<int> categories;
};

std::vector<int> places_with(Subject subject, const auto& list) {
  std::vector<int> places;
  for (int place = 0; place < std::ssize(list); ++place) {
    if (list[place].subject == subject) places.push_back(place);
  }
  return places;
}

Result<std::vector<Category>> categories() {
  std::vector<Category> list;
  int index = 0;
  for (const Setting& setting : WEFT_TRY(tool::listed_settings())) {
    if (std::ranges::count(list, setting.owner, &Category::name) == 0) {
      list.push_back({setting.owner, list.empty() ? "The kernel" : "The plugin " + setting.owner});
    }
    std::ranges::find(list, setting.owner, &Category::name)->settings.push_back(index++);
  }
  const auto add = [&](Subject subject, const char* name, const char* description) {
    list.front().categories.push_back(static_cast<int>(list.size()));
    list.push_back({name,
                    description,
                    {},
                    places_with(subject, performance_variables()),
                    places_with(subject, tool::event_types())});
  };
  add(Subject::messaging, "kernel_messaging", "Messages, their matching, and waiting for them");
  add(Subject::links, "kernel_links", "The links to other nodes");
  return list;
}

Result<Category> category_at(int index) {
  const std::vector<Category> list = WEFT_TRY(categories());
  if (index < 0 || index >= std::ssize(list)) return Error{MPI_T_ERR_INVALID_INDEX};
  return list[index];
}

Result<> list_members(int index, std::vector<int> Category::* kind, std::span<int> members) {
  const Category category = WEFT_TRY(category_at(index));
  std::copy_n((category.*kind).begin(), std::min(members.size(), (category.*kind).size()), members.begin());
  return {};
}

}  // namespace

Result<> t_category_get_num(int& count) {
  count = static_cast<int>(WEFT_TRY(categories()).size());
  return {};
}

// The categories never change.
Result<> t_category_changed(int& stamp) {
  stamp = 0;
  return tool::check_initialized();
}

Result<> t_category_get_index(std::string_view name, int& index) {
  return tool::index_of(WEFT_TRY(categories()), name, index);
}

Result<> t_category_get_info(int index, std::string& name, std::string& description, int& control_variables,
                             int& performance_variables, int& categories) {
  const Category category = WEFT_TRY(category_at(index));
  name = category.name;
  description = category.description;
  control_variables = static_cast<int>(category.settings.size());
  performance_variables = static_cast<int>(category.variables.size());
  categories = static_cast<int>(category.categories.size());
  return {};
}

Result<> t_category_get_cvars(int index, std::span<int> members) {
  return list_members(index, &Category::settings, members);
}

Result<> t_category_get_pvars(int index, std::span<int> members) {
  return list_members(index, &Category::variables, members);
}

Result<> t_category_get_events(int index, std::span<int> members) {
  return list_members(index, &Category::events, members);
}

Result<> t_category_get_categories(int index, std::span<int> members) {
  return list_members(index, &Category::categories, members);
}

Result<> t_category_get_num_events(int index, int& count) {
  count = static_cast<int>(WEFT_TRY(category_at(index)).events.size());
  return {};
}

}  // namespace weft::mpi
