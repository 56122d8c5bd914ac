#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "cache/entry.hpp"
#include "cache/folder.hpp"
#include "cache/settings.hpp"
#include "source/sha256.hpp"
#include "support/mutate.hpp"
#include "support/process.hpp"
#include "support/temporary_folder.hpp"

namespace hitch::cache {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

DeviceCode sample_code() {
  return {.arch = "sm_80",
          .nvrtc = {12, 9},
          .cubin = "\177ELF\0\xff"s,
          .ptx = ".entry k\n",
          .log = "warning",
          .names = {{"f<int>", "_Z1fIiEvv"}, {"g", "g"}},
          .kernel_types = {{"k", "_Z14__cuhitch_typeIFvPiEEvv"}},
          .lto = ""};
}

std::string key_of(int number) {
  return source::sha256(std::to_string(number));
}

// The examples of FIPS 180-4.
TEST(Sha256, GivesThePublishedDigests) {
  EXPECT_EQ(source::to_hex(source::sha256("abc")),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(
      source::to_hex(source::sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq")),
      "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  source::Sha256 hash;
  for (int part = 0; part < 1000; ++part) hash.add(std::string(1000, 'a'));
  EXPECT_EQ(source::to_hex(hash.digest()),
            "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

// The file was written from docs/formats.md, not by encode_entry. Never change it: a new
// format gets a file of its own.
TEST(CacheEntry, OfVersion1IsStillRead) {
  const std::string bytes = support::read_whole_file(
      support::required_variable("CUHITCH_TEST_DATA") + "/version-1.cuhitch");
  EXPECT_EQ(decode_entry(key_of(1), bytes), sample_code());
}

TEST(CacheEntry, OfVersion2IsStillReadWhileItsPathsAreAsTheyWere) {
  const std::string bytes = support::read_whole_file(
      support::required_variable("CUHITCH_TEST_DATA") + "/version-2.cuhitch");
  EXPECT_EQ(decode_entry(key_of(1), bytes), sample_code());
  EXPECT_FALSE(decode_entry(key_of(1), encode_entry(key_of(1), sample_code(), {{".", "missing"}})));
}

TEST(CacheEntry, OfVersion3IsWrittenAndRead) {
  const std::string bytes = support::read_whole_file(
      support::required_variable("CUHITCH_TEST_DATA") + "/version-3.cuhitch");
  DeviceCode code = sample_code();
  code.link_options = "-ftz=1\n";
  code.outlines = {{"k", "3 8 0"}};
  code.views = {{"k", "0 16 1"}};
  EXPECT_EQ(decode_entry(key_of(1), bytes), code);
  EXPECT_EQ(encode_entry(key_of(1), code, {{"no/such/header.h", "missing"}, {".", "folder"}}),
            bytes);
}

TEST(CacheEntry, OfAnotherKeyOrVersionIsRefused) {
  std::string bytes = encode_entry(key_of(1), sample_code());
  EXPECT_FALSE(decode_entry(key_of(2), bytes));
  bytes.resize(bytes.size() - source::Sha256::digest_size);
  bytes[8] = 4;
  EXPECT_FALSE(decode_entry(key_of(1), bytes + source::sha256(bytes)));
}

// With the checksum made right again, or the damage would never reach the parser.
TEST(CacheEntry, SurvivesFuzzing) {
  const std::string key = key_of(1);
  std::string sample = encode_entry(key, sample_code());
  sample.resize(sample.size() - source::Sha256::digest_size);
  int accepted = 0;
  support::for_each_mutation({sample}, 4000, [&](std::string_view body) {
    EXPECT_FALSE(decode_entry(key, body));
    const std::string sealed = std::string(body) + source::sha256(body);
    const std::vector<char> exact(sealed.begin(), sealed.end());
    const auto code = decode_entry(key, {exact.data(), exact.size()});
    if (!code) return;
    ++accepted;
    EXPECT_EQ(encode_entry(key, *code).size(), sealed.size());
  });
  EXPECT_GT(accepted, 0);
}

class CacheFiles : public testing::Test {
 protected:
  static constexpr std::uint64_t block = 4096;

  [[nodiscard]] std::string entry(int number) const {
    return path + "/" + source::to_hex(key_of(number)) + ".cuhitch";
  }
  void store(int number) const { ASSERT_TRUE(cache.store(key_of(number), sample_code())); }
  [[nodiscard]] bool hits(int number) const { return cache.load(key_of(number)).has_value(); }
  static void age(const std::string& file, int hours) {
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }

  support::TemporaryFolder folder;
  std::string path = folder / "new/cache";
  CacheFolder cache{path, 20 * block};
};

TEST_F(CacheFiles, GiveBackWhatWasStored) {
  EXPECT_FALSE(hits(1));
  EXPECT_FALSE(fs::exists(path));
  store(1);
  EXPECT_EQ(cache.load(key_of(1)), sample_code());
  EXPECT_EQ(cache.usage()->entry_count, 1U);
  EXPECT_EQ(cache.usage()->size, fs::file_size(entry(1)));
}

TEST_F(CacheFiles, DamagedAtAnyByteOrCutAnywhereAreAMiss) {
  store(1);
  const std::string good = support::read_whole_file(entry(1));
  const auto hits_with = [&](const std::string& bytes) {
    std::ofstream(entry(1), std::ios::binary) << bytes;
    return hits(1);
  };
  for (std::size_t at = 0; at < good.size(); ++at) {
    std::string bytes = good;
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << (at % 8)));
    EXPECT_FALSE(hits_with(bytes)) << at;
    EXPECT_FALSE(hits_with(good.substr(0, at))) << at;
  }
  EXPECT_FALSE(hits_with(good + '\0'));
  EXPECT_TRUE(hits_with(good));
}

TEST_F(CacheFiles, StayWithinTheLimitWhateverBecomesOfTheTally) {
  for (int number = 0; number < 90; ++number) {
    if (number == 30) fs::remove(path + "/cuhitch-tally");
    if (number == 60) {
      fs::remove(path + "/cuhitch-tally");
      fs::create_directory(path + "/cuhitch-tally");
    }
    store(number);
    ASSERT_LE(cache.usage()->entry_count, 20U) << number;
  }
  EXPECT_GE(cache.usage()->entry_count, 18U);
}

TEST_F(CacheFiles, UsedLongestAgoAreEvictedFirst) {
  for (int number = 0; number < 20; ++number) {
    store(number);
    age(entry(number), 100 - number);
  }
  ASSERT_TRUE(hits(0));
  store(20);
  for (int number = 0; number <= 20; ++number) {
    EXPECT_EQ(hits(number), number == 0 || number > 3) << number;
  }
}

TEST_F(CacheFiles, TooLargeForTheCacheEvictNothing) {
  store(1);
  DeviceCode large = sample_code();
  large.cubin.resize(20 * block);
  EXPECT_FALSE(cache.store(key_of(2), large));
  EXPECT_TRUE(hits(1));
}

TEST_F(CacheFiles, OfADeadWriterGoButThoseOfALiveOneStay) {
  store(1);
  const std::string dead =
      folder.write("new/cache/" + source::to_hex(key_of(2)) + ".cuhitch-part", "x");
  const std::string live =
      folder.write("new/cache/" + source::to_hex(key_of(3)) + ".cuhitch-part", "x");
  age(dead, 2);
  fs::remove(path + "/cuhitch-tally");
  store(4);
  EXPECT_FALSE(fs::exists(dead));
  EXPECT_TRUE(fs::exists(live));
}

TEST_F(CacheFiles, AloneAreEvictedOrCleared) {
  store(0);
  const std::array others{folder.write("new/cache/notes.cuhitch", "x"),
                          folder.write("new/cache/" + source::to_hex(key_of(1)) + ".cubin", "x")};
  for (const std::string& other : others) age(other, 100);
  for (int number = 1; number < 30; ++number) store(number);
  ASSERT_TRUE(cache.clear());
  EXPECT_EQ(std::distance(fs::directory_iterator(path), {}), 2);
  for (const std::string& other : others) EXPECT_TRUE(fs::exists(other));
}

TEST_F(CacheFiles, UnderAFileAreAnErrorToListButOnlyAMissToRead) {
  const CacheFolder blocked(folder.write("file", ""), 20 * block);
  EXPECT_FALSE(blocked.load(key_of(1)));
  EXPECT_FALSE(blocked.store(key_of(1), sample_code()));
  EXPECT_FALSE(blocked.usage());
  EXPECT_FALSE(blocked.clear());
}

TEST(CacheSettings, VariablesAreReadAsPeopleSetThem) {
  support::in_fresh_process([] {
    const support::TemporaryFolder home;
    support::set_variable("HOME", home.path());
    support::set_variable("CUHITCH_CACHE_DIR", "\"$HOME/kernels/\"\r");
    EXPECT_EQ(cache_dir(), home.path() + "/kernels");
    support::set_variable("CUHITCH_CACHE_MAX_MB", " 64\r");
    EXPECT_EQ(*cache_max_mb(), 64U);
    for (const char* text : {"1G", "-1", "1.5", "99999999999999999999"}) {
      support::set_variable("CUHITCH_CACHE_MAX_MB", text);
      ASSERT_FALSE(cache_max_mb()) << text;
      EXPECT_PRED2(support::contains, cache_max_mb().failure().message(), text);
    }
    support::unset_variable("CUHITCH_CACHE_MAX_MB");
    EXPECT_EQ(*cache_max_mb(), 1024U);
  });
}

TEST(CacheSettings, SettersWinOverVariables) {
  support::in_fresh_process([] {
    const support::TemporaryFolder folder;
    support::set_variable("CUHITCH_CACHE_DIR", folder / "variable");
    ASSERT_TRUE(set_cache_dir(folder / "setter"));
    EXPECT_EQ(cache_dir(), folder / "setter");
    EXPECT_FALSE(set_cache_dir(""));
    ASSERT_TRUE(set_cache_dir(std::nullopt));
    EXPECT_EQ(cache_dir(), folder / "variable");
    ASSERT_TRUE(set_cache_max_mb(7));
    EXPECT_FALSE(set_cache_max_mb(~std::uint64_t{0}));
    EXPECT_EQ(*cache_max_mb(), 7U);
  });
}

}  // namespace
}  // namespace hitch::cache
