// Finding, probing, loading and unloading transports.
#include <fcntl.h>
#include <unistd.h>

#include "ipc/descriptor.hpp"
#include "tests/transport/party.hpp"

namespace weft::test {
namespace {

TransportChoice in_process(const Plugin& plugin) { return {std::make_shared<Plugin>(plugin), Placement::in_process}; }

std::string refusal(const TransportChoice& choice) {
  return open_transport(choice, setup_for(0)) ? "" : last_failure();
}

bool is_loaded(std::string_view file) { return has(contents_of("/proc/self/maps"), file); }

std::string descriptor_of(const Plugin& plugin) {
  return contents_of(plugin.library.substr(0, plugin.library.rfind('.')) + ".descriptor");
}

void write_file(const std::string& path, const std::string& bytes) {
  const ipc::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  ASSERT_EQ(write(file.get(), bytes.data(), bytes.size()), std::ssize(bytes));
}

// Another version of TCP, in a folder of the plugin path for as long as this lives.
class Installed {
 public:
  explicit Installed(const std::string& version) : stem_(scratch_folder() + "/transport-tcp-" + version) {
    const TransportChoice tcp = choose("tcp@1");
    EXPECT_EQ(std::system(fmt::format("cp '{}' '{}.so'", tcp.plugin->library, stem_).c_str()), 0);
    // A later field overrides an earlier one, and the version is field 3.
    write_file(stem_ + ".descriptor",
               descriptor_of(*tcp.plugin) + '\x1a' + static_cast<char>(version.size()) + version);
  }
  ~Installed() {
    unlink((stem_ + ".descriptor").c_str());
    unlink((stem_ + ".so").c_str());
  }

 private:
  std::string stem_;
};

TEST(Host, RequestsNameAVersionAndAPlacement) {
  const std::string tcp = choose("tcp").title();
  EXPECT_EQ(choose(tcp).placement, Placement::in_process);
  EXPECT_EQ(choose(" TCP@1 : Sidecar").title(), tcp + ":sidecar");
  EXPECT_EQ(choose(":sidecar").placement, Placement::sidecar);
  EXPECT_EQ(find_transports("")->back().placement, Placement::sidecar);
  for (const auto& [request, complaint] : {std::pair{"tpc", "Did you mean \"tcp\"?"},
                                           {"tcp@0.9", "Installed: "},
                                           {"tcp:outside", "NAME[@VERSION][:sidecar]"},
                                           {"classic", "is not installed"}}) {
    EXPECT_FALSE(find_transports(request));
    EXPECT_PRED2(has, last_failure(), complaint);
  }
}

TEST(Host, ALaterVersionIsFoundAndServesBesideTheOldWhichIsUnloadedLast) {
  const TransportChoice old = choose("tcp");
  const std::string old_file = old.plugin->library.substr(old.plugin->library.rfind('/'));
  Party first(old, 0);
  Party second(old, 1);
  const Installed installed("98.1");
  ASSERT_EQ(choose("tcp").title(), "tcp@98.1");
  Party upgraded(choose("tcp@98"), 2);
  EXPECT_TRUE(is_loaded("tcp-98.1.so"));
  first.transport.reset();
  EXPECT_TRUE(converse(second, upgraded));
  second.transport.reset();
  EXPECT_FALSE(is_loaded(old_file));
}

TEST(Host, AMangledDescriptorGivesADefectOrAWholePlugin) {
  const std::string whole = descriptor_of(*choose("tcp").plugin) + "\x5a\x03X=1";
  const std::string path = scratch_folder() + "/transport-mangled-1.descriptor";
  std::mt19937_64 random(9);
  int accepted = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = whole;
    const std::size_t length = random() % 4;
    bytes.replace(random() % bytes.size(), random() % 2 == 0 ? length : random() % 8, noise(length, random));
    write_file(path, bytes);
    const Plugin plugin = read_descriptor(path);
    unlink(path.c_str());
    if (!plugin.defect.empty()) continue;
    ++accepted;
    ASSERT_FALSE(plugin.name.empty() || plugin.kind.empty() || plugin.version.empty());
    for (const std::string& variable : plugin.environment) ASSERT_PRED2(has, variable, "=");
    for (const Setting& setting : plugin.settings) ASSERT_TRUE(Setting(setting).assign(setting.initial));
  }
  EXPECT_GT(accepted, 100);
  EXPECT_LT(accepted, 1900);
}

TEST(Host, AVersionThatLinksToLoadedCodeSharesIt) {
  const TransportChoice tcp = choose("tcp");
  Plugin alias = *tcp.plugin;
  alias.library = scratch_folder() + "/alias.so";
  ASSERT_EQ(symlink(tcp.plugin->library.c_str(), alias.library.c_str()), 0);
  Party first(tcp, 0);
  EXPECT_EQ(refusal(in_process(alias)), "");
  unlink(alias.library.c_str());
  Party second(tcp, 1);
  EXPECT_TRUE(converse(first, second));
}

TEST(Host, AnExactVersionComesBeforeItsSuccessors) {
  const Installed plain("97");
  const Installed later("97.1");
  EXPECT_EQ(choose("tcp@97").title(), "tcp@97");
}

TEST(Host, CodeStaysIfItsDescriptorSaysSo) {
  const Installed installed("96");
  Plugin plugin = *choose("tcp@96").plugin;
  plugin.never_unload = true;
  EXPECT_EQ(refusal(in_process(plugin)), "");
  EXPECT_TRUE(is_loaded("tcp-96.so"));
}

TEST(Host, ASidecarLoadsNothingIntoTheRank) {
  const Installed installed("95");
  const Party party(choose("tcp@95:sidecar"), 0);
  EXPECT_FALSE(is_loaded("tcp-95.so"));
}

TEST(Host, ASecondEndpointGoesToASidecar) {
  Plugin plugin = *choose("tcp").plugin;
  plugin.one_endpoint = true;
  TransportChoice choice = in_process(plugin);
  const Party first(choice, 1);
  EXPECT_PRED2(has, refusal(choice), "by way of tcp:sidecar");
  choice.placement = Placement::sidecar;
  EXPECT_EQ(refusal(choice), "");
}

TEST(Host, APluginThatFailsWhileProbingLeavesTheProcessAlone) {
  for (const auto& [trouble, complaint] : {std::pair{"crash_loading", "crashed with SIGSEGV"},
                                           {"crash_opening", "crashed with SIGSEGV"},
                                           {"exit", "exited"},
                                           {"hang", "did not open within probe_timeout"},
                                           {"decline", "declined to start: it has no carrier"}}) {
    EXPECT_PRED2(has, refusal(in_process(troubled(trouble))), complaint);
  }
  Plugin absent = troubled("none");
  absent.library += ".absent";
  EXPECT_PRED2(has, refusal(in_process(absent)), "its library cannot be loaded");
}

// The troubled plugin keeps its carrier loaded, so these run in a process of their own.
TEST(HostDeathTest, TheDescriptorsVariablesAreShownOnlyWhileThePluginOpens) {
  const auto check = [] {
    char** const before = environ;
    bool good = refusal(in_process(troubled("none"))).empty() && environ == before && std::getenv("CARRIER") == nullptr;
    good &= refusal(in_process(troubled("set_variable"))).empty() && std::getenv("SET_BY_PLUGIN") == nullptr &&
            std::getenv("WEFT_PROBE_TIMEOUT") != nullptr;
    setenv("TROUBLE", "the user's own", 1);
    good &= refusal(in_process(troubled("decline"))).empty();
    _exit(good ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace weft::test
