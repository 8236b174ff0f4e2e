#include "opencv2/dnn_cuda/csl/disk_cache.hpp"

#include <fstream>
#include <thread>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/checks.hpp"
#include "support/child_process.hpp"
#include "support/digest.hpp"

namespace cv::dnn_cuda::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class DiskCaches : public testing::Test {
protected:
    [[nodiscard]] fs::path fileOf(std::string_view key) const { return home_ / digestOf(key).hex(); }

    [[nodiscard]] std::size_t bytesOnDisk() const {
        std::size_t bytes = 0;
        for (const auto& file : fs::directory_iterator(home_)) bytes += file.file_size();
        return bytes;
    }

    TemporaryFolder folder_;
    fs::path home_ = folder_.path() / "new";
    csl::DiskCache cache_{home_};
};

TEST_F(DiskCaches, TreatDamageAsAMissAndMendIt) {
    const std::string value("a\n\0b", 4);
    EXPECT_EQ(cache_.load("key"), std::nullopt);
    cache_.store("other", "another value");
    const fs::path file = fileOf("key");
    for (const std::function<void()>& damage : std::vector<std::function<void()>>{
             [&] { std::ofstream(file, std::ios::app) << 'x'; }, [&] { fs::resize_file(file, 0); },
             [&] { fs::resize_file(file, std::size_t{1} << 34); },
             [&] { fs::copy_file(fileOf("other"), file, fs::copy_options::overwrite_existing); },
             [&] { EXPECT_TRUE(fs::remove(file) && mkfifo(file.c_str(), 0600) == 0); }}) {
        cache_.store("key", value);
        EXPECT_EQ(cache_.load("key"), value);
        damage();
        EXPECT_EQ(cache_.load("key"), std::nullopt);
    }
}

TEST_F(DiskCaches, DoWithoutAFolderThatCantBeMade) {
    const csl::DiskCache cache(folder_.write("file", "") + "/cache");
    cache.store("key", "value");
    EXPECT_EQ(cache.load("key"), std::nullopt);
}

TEST_F(DiskCaches, KeepWhatTheyHaveWhenReadOnly) {
    constexpr uid_t kNobody = 65534;
    cache_.store("key", "value");
    for (const fs::path& path : {fileOf("key"), home_, folder_.path()}) fs::permissions(path, fs::perms(0555));
    EXPECT_EQ(statusOf(inChild([&] {
                  if (geteuid() == 0 && setuid(kNobody) != 0) return false;
                  cache_.store("key", "another");
                  return cache_.load("key") == "value";
              })),
              0);
    for (const fs::path& path : {home_, folder_.path()}) fs::permissions(path, fs::perms::owner_all);
}

TEST_F(DiskCaches, KeepWhatTheyHaveWhenTheDiskIsFull) {
    cache_.store("key", "value");
    const std::size_t before = bytesOnDisk();
    EXPECT_EQ(statusOf(inChild([&] {
                  const rlimit room{100, 100};
                  if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &room) != 0) return false;
                  cache_.store("key", std::string(1000, 'x'));
                  return cache_.load("key") == "value";
              })),
              0);
    EXPECT_EQ(bytesOnDisk(), before);
}

TEST_F(DiskCaches, ArePrivateAndTrustNothingThatOthersCanWrite) {
    cache_.store("key", "value");
    for (const fs::path& path : {home_, fileOf("key")})
        EXPECT_EQ(fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all), fs::perms::none);
    fs::permissions(fileOf("key"), fs::perms::others_write, fs::perm_options::add);
    EXPECT_EQ(cache_.load("key"), std::nullopt);

    const std::string document = folder_.write("document", "mine");
    fs::create_symlink(document, fileOf("linked"));
    cache_.store("linked", "value");
    EXPECT_EQ(fs::file_size(document), 4);
}

TEST_F(DiskCaches, DropTheUnusedPastTheirLimitAndNothingElse) {
    constexpr std::size_t kLimit = 1 << 20;
    const csl::DiskCache cache(home_, kLimit);
    cache.store("used", "value");
    const fs::path abandoned = folder_.write("new/.draft-1", "");
    const fs::path foreign = folder_.write("new/notes", "");
    const fs::path underWay = folder_.write("new/.draft-2", "");
    for (const fs::path& old : {abandoned, foreign}) fs::last_write_time(old, fs::file_time_type::clock::now() - 48h);
    for (int key = 0; key < 100; ++key) {
        cache.store(std::to_string(key), std::string(40000, 'x'));
        fs::last_write_time(fileOf(std::to_string(key)), fs::file_time_type::clock::now() - (100 - key) * 1s);
        ASSERT_EQ(cache.load("used"), "value");
        ASSERT_LE(bytesOnDisk(), kLimit);
    }
    EXPECT_FALSE(cache.load("0"));
    EXPECT_TRUE(cache.load("99"));
    EXPECT_FALSE(fs::exists(abandoned));
    EXPECT_TRUE(fs::exists(foreign) && fs::exists(underWay));
}

TEST_F(DiskCaches, AreSharedByProcessesOfWhichSomeAreKilled) {
    const auto valueOf = [](int key) { return std::string(1000UL * (1 + key), static_cast<char>(key)); };
    const auto use = [&](int rounds) {
        const csl::DiskCache cache(home_, 300000);
        for (int round = 0; round != rounds; ++round) {
            const int key = (round + getpid()) % 32;
            cache.store(std::to_string(key), valueOf(key));
            if (cache.load(std::to_string(31 - key)).value_or(valueOf(31 - key)) != valueOf(31 - key)) return false;
        }
        return true;
    };
    std::vector<pid_t> children(8);
    for (pid_t& child : children) child = inChild([&] { return use(200); });
    for (int victim = 1; victim <= 8; ++victim) {
        const pid_t child = inChild([&] { return use(-1); });
        std::this_thread::sleep_for(victim * 1ms);
        kill(child, SIGKILL);
        EXPECT_EQ(statusOf(child), SIGKILL);
    }
    for (const pid_t child : children) EXPECT_EQ(statusOf(child), 0);
    cache_.store("key", "value");
    EXPECT_EQ(cache_.load("key"), "value");
}

}  // namespace
}  // namespace cv::dnn_cuda::test
