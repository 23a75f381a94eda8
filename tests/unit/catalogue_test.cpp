#include "kernel/host/catalogue.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "schemas/descriptor.pb-c.h"
#include "schemas/plugin.h"

namespace weft {
namespace {

std::string encode(std::string name, std::string version, int priority) {
  std::string kind = "collective";
  std::string setting_name = "segment";
  std::string initial = "8K";
  Weft__PluginDescriptor__Setting setting = WEFT__PLUGIN_DESCRIPTOR__SETTING__INIT;
  setting.name = setting_name.data();
  setting.type = WEFT__PLUGIN_DESCRIPTOR__SETTING__TYPE__SIZE;
  setting.initial = initial.data();
  Weft__PluginDescriptor__Setting* settings = &setting;
  Weft__PluginDescriptor descriptor = WEFT__PLUGIN_DESCRIPTOR__INIT;
  descriptor.name = name.data();
  descriptor.kind = kind.data();
  descriptor.version = version.data();
  descriptor.priority = priority;
  descriptor.n_settings = 1;
  descriptor.settings = &settings;
  descriptor.abi_version = WEFT_PLUGIN_ABI_VERSION;
  std::string bytes(weft__plugin_descriptor__get_packed_size(&descriptor), '\0');
  weft__plugin_descriptor__pack(&descriptor, reinterpret_cast<std::uint8_t*>(bytes.data()));
  return bytes;
}

class Catalogue : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string install(const std::string& stem, const std::string& bytes) {
    const std::filesystem::path path = folder_ + "/" + stem + ".descriptor";
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << bytes;
    return path;
  }

  std::string folder_ = testing::TempDir() + "weft-catalogue-XXXXXX";
};

TEST_F(Catalogue, RanksByPriorityThenVersionThenFolder) {
  install("second/best", encode("quick", "0.1", 20));
  install("first/old", encode("plain", "1.9", 10));
  install("second/new", encode("plain", "1.10", 10));
  install("first/new", encode("plain", "1.10", 10));
  std::vector<std::string> order;
  const std::vector<std::string> folders{folder_ + "/first", folder_ + "/absent", folder_ + "/second"};
  for (const Plugin& plugin : read_catalogue(folders)) order.push_back(plugin.library.substr(folder_.size()));
  EXPECT_EQ(order, (std::vector<std::string>{"/second/best.so", "/first/new.so", "/second/new.so", "/first/old.so"}));
}

TEST_F(Catalogue, ASettingIsNamedAfterItsPlugin) {
  const Plugin plugin = read_descriptor(install("any", encode("plain", "1", 0)));
  ASSERT_EQ(plugin.settings.size(), 1U);
  EXPECT_EQ(plugin.settings[0].name, "plain_segment");
  EXPECT_EQ(plugin.settings[0].number, 8192);
}

TEST_F(Catalogue, ADescriptorCutAnywhereIsDamagedButKeepsItsName) {
  const std::string bytes = encode("plain", "1.0", 3);
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    const Plugin plugin = read_descriptor(install("collective-plain-1.0", bytes.substr(0, length)));
    EXPECT_NE(plugin.defect.find("damaged"), std::string::npos) << length;
    EXPECT_EQ(plugin.name, "plain");
  }
}

TEST_F(Catalogue, AChangedByteGivesADefectOrAWholePlugin) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::string bytes = encode("plain", "1.0", 3);
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const Plugin plugin = read_descriptor(install("any", bytes));
    const bool whole = !plugin.name.empty() && !plugin.kind.empty() && !plugin.version.empty();
    ASSERT_TRUE(plugin.defect.empty() ? whole : plugin.settings.empty());
  }
}

}  // namespace
}  // namespace weft
