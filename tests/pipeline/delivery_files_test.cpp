#include <archive.h>
#include <archive_entry.h>

#include "tests/support/delivery.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;

class DeliveryFiles : public InTemporaryFolder {
 protected:
  using Members = std::vector<std::pair<std::string, std::string>>;

  void SetUp() override {
    InTemporaryFolder::SetUp();
    run_json("simulate -o sim --unpacked --size 256 --cloud 0 --no-truth");
    fs::create_directory("scratch");
  }

  static Members members(const std::string& prefix = "") {
    Members all;
    for (const auto& entry : fs::directory_iterator("sim"))
      all.emplace_back(prefix + entry.path().filename().string(), read_text(entry.path()));
    return all;
  }

  /// The name's ending picks the format.
  static void pack(const std::string& path, const Members& files) {
    archive* writer = archive_write_new();
    ASSERT_EQ(archive_write_set_format_filter_by_ext(writer, path.c_str()), ARCHIVE_OK);
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open_filename(writer, path.c_str());
    for (const auto& [name, bytes] : files) {
      archive_entry* entry = archive_entry_new();
      archive_entry_set_pathname(entry, name.c_str());
      archive_entry_set_mode(entry, AE_IFREG | 0644U);
      archive_entry_set_size(entry, std::ssize(bytes));
      archive_write_header(writer, entry);
      archive_write_data(writer, bytes.data(), bytes.size());
      archive_entry_free(entry);
    }
    archive_write_free(writer);
  }

  static std::vector<double> prepared(const std::string& scene) {
    run_json("prepare " + scene + " --height 200 --scratch scratch -o out.tif --overwrite");
    return read_band("out.tif", 4);
  }
  static void expect_scene_refusal(const std::string& scene, const std::string& cause) {
    expect_refusal("prepare " + scene + " --scratch scratch -o new.tif", cause);
  }
};

TEST_F(DeliveryFiles, EveryFormOfADeliveryGivesTheSameImage) {
  const std::vector<double> expected = prepared("sim");
  // Newer deliveries have these too.
  write_text(member("sim", ".xml"), "<other/>");
  write_text("sim/order.xml", "<order/>");
  pack("a.tar.gz", members());
  pack("b.zip", members("高分二号/scene/"));
  pack("c.tar", members("./"));
  fs::copy("c.tar", "inflated.TAR.GZ");
  for (const std::string& scene :
       {member("sim", "-MSS1.tiff"), member("sim", "-PAN1.tiff"), std::string("a.tar.gz"), std::string("b.zip"),
        std::string("inflated.TAR.GZ"), member("sim", "-MSS1.tiff --pan ") + member("sim", "-PAN1.tiff"),
        std::string("sim --threads 1")}) {
    EXPECT_TRUE(prepared(scene) == expected) << scene;
  }
  EXPECT_TRUE(fs::is_empty("scratch"));
}

TEST_F(DeliveryFiles, MembersNeverLandOutsideTheScratchFolder) {
  Members files = members("../../");
  files.emplace_back(fs::absolute("absolute.xml"), "<a/>");
  files.emplace_back("..\\..\\windows.xml", "<a/>");
  pack("odd.tar.gz", files);
  const std::vector<double> expected = prepared("sim");
  const std::vector<std::string> before = files_here();
  EXPECT_TRUE(prepared("odd.tar.gz") == expected);
  EXPECT_EQ(files_here(), before);
}

TEST_F(DeliveryFiles, ATruncatedOrCorruptArchiveIsRefused) {
  for (const std::string name : {"a.tar.gz", "a.zip"}) {
    pack(name, members());
    const std::string whole = read_text(name);
    for (const std::size_t size : {std::size_t{0}, std::size_t{50}, whole.size() / 2, whole.size() - 5}) {
      write_text(name, whole.substr(0, size));
      expect_scene_refusal(name, "truncated or damaged");
    }
    std::string flipped = whole;
    flipped[whole.size() / 2] = static_cast<char>(~flipped[whole.size() / 2]);
    write_text(name, flipped);
    expect_scene_refusal(name, "truncated or damaged");
  }
  pack("other.zip", {{"notes.txt", "nothing"}});
  expect_scene_refusal("other.zip", "holds no Gaofen image");
}

TEST_F(DeliveryFiles, WhatIsMissingIsNamedWithTheOptionThatMendsIt) {
  fs::remove(member("sim", "-MSS1.xml"));
  expect_scene_refusal(
      "sim",
      "-MSS1.xml is missing, so the scene cannot be calibrated. Restore it from the delivery, or add --reflectance dn");
  fs::remove(member("sim", "-PAN1.rpb"));
  expect_scene_refusal("sim", "-PAN1.tiff has no RPC");
  fs::remove(member("sim", "-PAN1.tiff"));
  expect_scene_refusal("sim", "add --sharpen none");
  EXPECT_FALSE(prepared("sim --reflectance dn --sharpen none").empty());
  fs::resize_file(member("sim", "-MSS1.rpb"), 900);
  expect_scene_refusal("sim --sharpen none", ".rpb file is missing or damaged");
}

TEST_F(DeliveryFiles, ImagesOfDifferentScenesAreRefused) {
  replace_in(member("sim", "-PAN1.xml"), "2021-04-20", "2021-04-25");
  expect_scene_refusal("sim", "are of different scenes");
  fs::rename(member("sim", "-PAN1.tiff"), "sim/GF2_PMS1_E110.0_N30.0_20210425_L1A0000000001-PAN1.tiff");
  expect_scene_refusal("sim", "are of different scenes");
  fs::copy(member("sim", "-MSS1.tiff"), "sim/GF2_PMS1_E110.0_N30.0_20210425_L1A0000000001-MSS1.tiff");
  expect_scene_refusal("sim", "holds several scenes");
}

TEST_F(DeliveryFiles, NoFileOfTheDeliveryIsOverwrittenButAnOutputMayLieBesideThem) {
  for (const char* ending : {"-MSS1.tiff", "-PAN1.tiff", "-PAN1.rpb", "-MSS1.xml"}) {
    expect_refusal("prepare sim --sharpen none --overwrite -o " + member("sim", ending), "also an input");
  }
  const std::vector<double> expected = prepared("sim");
  for (int run = 0; run < 2; ++run) run_json("prepare sim --height 200 --overwrite -o " + member("sim", "-MSS1.tif"));
  EXPECT_TRUE(fs::exists(member("sim", "-MSS1.rpb")));
  EXPECT_TRUE(prepared("sim") == expected);
  EXPECT_TRUE(prepared(member("sim", "-MSS1.tif")) == expected);
}

}  // namespace
}  // namespace cropmap::testing
