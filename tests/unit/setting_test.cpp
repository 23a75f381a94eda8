#include "kernel/control/setting.hpp"

#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <random>

#include "kernel/control/setting_sources.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/words.hpp"

namespace weft {
namespace {

std::optional<std::int64_t> parse(SettingType type, std::string_view spelling) {
  Setting setting{"limit", type, -unlimited, unlimited};
  if (!setting.assign(spelling)) return std::nullopt;
  return setting.number;
}

// Each name's value and origin.
std::map<std::string, std::string> read(std::string_view contents) {
  auto assignments = parse_settings_file(contents, "file");
  if (!assignments) return {{"error", last_failure()}};
  std::map<std::string, std::string> found;
  for (const Assignment& assignment : *assignments)
    found[assignment.name] = assignment.value + " at " + assignment.origin;
  return found;
}

TEST(Setting, SizesTakeUnitsInAnySpelling) {
  for (const char* spelling :
       {"65536", "64K", "64k", "64KB", "64KiB", " 64 kib\r", "\"64K\"", "+64Ki", "65536B", "0.0625M"}) {
    EXPECT_EQ(parse(SettingType::size, spelling), 65536) << spelling;
  }
  EXPECT_EQ(parse(SettingType::size, "3T"), std::int64_t{3} << 40);
  EXPECT_EQ(parse(SettingType::size, "9223372036854775807"), unlimited);
}

TEST(Setting, WhatIsAmbiguousOrTooLargeIsRefused) {
  for (const char* spelling : {"", "K", "1,024", "1.000", "1 024", "64KK", "64Q", "0x40", "inf", "nan", "1e-1",
                               "9223372036854775808", "8388608T"}) {
    EXPECT_EQ(parse(SettingType::size, spelling), std::nullopt) << spelling;
  }
  EXPECT_EQ(parse(SettingType::integer, "4K"), std::nullopt);
  EXPECT_EQ(parse(SettingType::flag, "2"), std::nullopt);
}

TEST(Setting, FlagsTakeTheUsualWords) {
  for (const char* yes : {"1", "true", "TRUE", "Yes", " on "}) EXPECT_EQ(parse(SettingType::flag, yes), 1) << yes;
  for (const char* no : {"0", "False", "no", "OFF\r"}) EXPECT_EQ(parse(SettingType::flag, no), 0) << no;
}

TEST(Setting, EveryNumberIsReadBackFromItsSpelling) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 10000; ++round) {
    const auto number = static_cast<std::int64_t>(random() << random() % 64) >> random() % 64;
    if (number < -unlimited) continue;
    ASSERT_EQ(parse(SettingType::size, spell(SettingType::size, number)), number);
    ASSERT_EQ(parse(SettingType::integer, spell(SettingType::integer, number)), number);
  }
}

TEST(Setting, AValueOutOfRangeNamesTheBoundAndChangesNothing) {
  Setting setting{"limit", SettingType::size, kibibyte, mebibyte};
  ASSERT_TRUE(setting.assign("1M"));
  ASSERT_FALSE(setting.assign("2M"));
  EXPECT_EQ(last_failure(), "limit must be at most 1M, not 2M");
  ASSERT_FALSE(setting.assign("1023"));
  EXPECT_EQ(last_failure(), "limit must be at least 1K, not 1023");
  EXPECT_EQ(setting.number, mebibyte);
}

TEST(SettingsFile, WindowsFilesAndLooseNamesReadLikeCleanOnes) {
  const std::map<std::string, std::string> expected{{"reproducible", "false at file:2"},
                                                    {"unexpected_limit", "4M at file:3"}};
  EXPECT_EQ(read("# mine\nreproducible = false\nunexpected_limit = \"4M\"\n"), expected);
  EXPECT_EQ(read("\xEF\xBB\xBF\r\n  WEFT_REPRODUCIBLE=false \r\n\tUnexpected-Limit = '4M'"), expected);
  EXPECT_EQ(read("[weft]\nreproducible = false\nunexpected.limit = '4M'"), expected);
}

TEST(SettingsFile, TablesPrefixNamesAndListsAreJoined) {
  const std::map<std::string, std::string> expected{{"plugin_path", "/a:/b at file:1"},
                                                    {"tcp_include", "eth0,eth1 at file:3"}};
  EXPECT_EQ(read("plugin_path = ['/a', '/b']\n[tcp]\ninclude = ['eth0', 'eth1']"), expected);
}

TEST(SettingsFile, MistakesNameTheirLine) {
  EXPECT_TRUE(read("\n\nunexpected_limit = 64M\n")["error"].starts_with("file:3: "));
  EXPECT_EQ(read("Collective = 'a'\ncollective = 'b'")["error"], "file:2: collective is also set at file:1");
  EXPECT_TRUE(read("collective = 2024-01-02")["error"].starts_with("file:1: collective must be text"));
}

TEST(Words, OnlyACloseWordIsSuggested) {
  const std::vector<std::string_view> names{"reproducible", "collective", "plugin_path"};
  EXPECT_EQ(nearest_word("reproducable", names), "reproducible");
  EXPECT_EQ(nearest_word("plugins_paht", names), "plugin_path");
  EXPECT_EQ(nearest_word("transport", names), "");
}

}  // namespace
}  // namespace weft
