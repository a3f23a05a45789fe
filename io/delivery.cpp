#include "io/delivery.h"

#include <regex>

#include "core/error.h"
#include "core/text.h"
#include "io/archive.h"
#include "io/folders.h"
#include "io/raster_metadata.h"
#include "io/scratch_folder.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

using Member = DeliveryMember;

std::vector<Member> members_in(const fs::path& folder, int depth) {
  std::vector<Member> members;
  for (const fs::path& file : files_under(folder, depth)) {
    if (const auto member = as_delivery_member(file); member && !is_processed(file)) members.push_back(*member);
  }
  return members;
}

std::optional<fs::path> xml_of(const Member& member) {
  for (const std::string& stem : {member.path.stem().string(), member.product}) {
    for (const char* suffix : {".xml", ".XML"}) {
      // The XML without a suffix serves only the parts of a wide-field image.
      fs::path xml = member.path.parent_path() / (stem + suffix);
      if (fs::exists(xml) && (stem != member.product || member.is_wide_field())) return xml;
    }
  }
  return std::nullopt;
}

class DeliveryOpener {
 public:
  DeliveryOpener(fs::path path, const DeliveryOptions& options, Progress& progress)
      : path_(std::move(path)), options_(options), progress_(progress) {}

  std::optional<Delivery> open() {
    find_members();
    if (members_.empty()) return std::nullopt;
    const Member colours = only_colours();
    const SourcePtr image = open_raster(colours.path, raster_options(colours, options_.raster), progress_);

    Delivery delivery{as_raw(image, colours), nullptr, acquisition_of(colours),
                      name_of(fs::path(colours.path).replace_extension(".xml"))};
    if (!options_.with_pan || colours.is_wide_field()) return delivery;
    if (!options_.pan.empty()) {
      const std::optional<Member> named = as_delivery_member(options_.pan);
      if (!named || !named->is_pan) return delivery;
      members_ = {*named};
    }
    const Member pan = pan_for(colours);
    delivery.pan = as_raw(open_raster(pan.path, raster_options(pan, {}), progress_), pan);
    const std::optional<Acquisition> of_pan = acquisition_of(pan);
    if (of_pan && delivery.acquisition &&
        (abs(of_pan->time - delivery.acquisition->time) > std::chrono::seconds(2) ||
         of_pan->camera != delivery.acquisition->camera)) {
      refuse_pair(colours, pan);
    }
    return delivery;
  }

 private:
  void find_members() {
    if (is_archive(path_)) {
      scratch_ =
          std::make_shared<ScratchFolder>(options_.scratch.empty() ? fs::temp_directory_path() : options_.scratch);
      unpack(
          path_, scratch_->path(),
          [&](const std::string& name) {
            const std::string extension = lower_case(fs::path(name).extension().string());
            const auto member = as_delivery_member(name);
            return member ? options_.with_pan || !member->is_pan : extension == ".xml" || extension == ".rpb";
          },
          progress_);
      members_ = members_in(scratch_->path(), 0);
      if (members_.empty()) {
        throw InputError(
            "{} holds no Gaofen image, such as GF2_PMS1_..._L1A...-MSS1.tiff. Unpack it and name the raster.", path_);
      }
    } else if (fs::is_directory(path_)) {
      members_ = members_in(path_, 1);
    } else if (const auto named = as_delivery_member(path_); named && fs::exists(path_) && !is_processed(path_)) {
      members_ = members_in(path_.has_parent_path() ? path_.parent_path() : ".", 0);
      std::erase_if(members_, [&](const Member& other) {
        return other.product != named->product || other.is_pan == named->is_pan;
      });
      members_.push_back(*named);
    }
  }

  Member only_colours() const {
    std::vector<std::string> names;
    for (const Member& member : members_) {
      if (!member.is_pan) names.push_back(member.path.filename());
    }
    if (names.empty())
      throw InputError("{} has no multispectral image (-MSS or -MUX) with it.", name_of(members_[0].path));
    if (names.size() > 1) throw InputError("{} holds several scenes: {}. Name one of them.", path_, listed(names));
    return *std::ranges::find(members_, false, &Member::is_pan);
  }

  Member pan_for(const Member& colours) const {
    for (const Member& member : members_) {
      if (member.is_pan && member.product == colours.product) return member;
    }
    if (const auto other = std::ranges::find(members_, true, &Member::is_pan); other != members_.end())
      refuse_pair(colours, *other);
    throw InputError("{} has no panchromatic image (-PAN) with it. To go on without, add --sharpen none.",
                     name_of(colours.path));
  }

  [[noreturn]] void refuse_pair(const Member& colours, const Member& pan) const {
    throw InputError("{} and {} are of different scenes. Use those of one delivery, or add --sharpen none.",
                     name_of(colours.path), name_of(pan.path));
  }

  std::string name_of(const fs::path& file) const {
    return scratch_ && file.parent_path() == scratch_->path() ? path_ / file.filename() : file;
  }

  RasterOptions raster_options(const Member& member, RasterOptions options) const {
    options.fill = 0;
    options.name = name_of(member.path);
    return options;
  }

  std::optional<Acquisition> acquisition_of(const Member& member) const {
    const std::optional<fs::path> xml = xml_of(member);
    return xml ? std::optional(read_acquisition(*xml, name_of(*xml))) : std::nullopt;
  }

  SourcePtr as_raw(const SourcePtr& image, const Member& member) const {
    SourceInfo info = image->info();
    if (!info.rpc) {
      throw InputError(
          "{} has no RPC: its .rpb file is missing or damaged, so it cannot be placed. Restore it from the delivery{}.",
          info.name, member.is_pan ? ", or add --sharpen none" : "");
    }
    info.grid = {info.grid.width, info.grid.height, {}, {}, {}};
    info.kind = ValueKind::dn;
    info.files.push_back(path_);
    for (const fs::path& file : files_under(member.path.parent_path(), 0)) {
      if (file.filename().string().starts_with(member.product) &&
          (!is_tiff(file) || (as_delivery_member(file) && !is_processed(file))))
        info.files.push_back(file);
    }
    // The unpacked files stay for as long as a source reads them.
    return make_source(info, [scratch = scratch_, image](const Window& window) { return image->read(window); });
  }

  fs::path path_;
  const DeliveryOptions& options_;
  Progress& progress_;
  std::shared_ptr<ScratchFolder> scratch_;
  std::vector<Member> members_;
};

}  // namespace

std::optional<Member> as_delivery_member(const fs::path& path) {
  // A wide-field camera has one image, or three numbered parts.
  static const std::regex camera_pair(R"((GF\d.*)-(MSS|MUX|PAN)\d?\.tiff?)", std::regex::icase);
  static const std::regex wide_field(R"((GF\d_WFV.*_L1A\d+)(-\d)?\.tiff)", std::regex::icase);
  const std::string name = path.filename();
  std::smatch parts;
  if (!std::regex_match(name, parts, camera_pair) && !std::regex_match(name, parts, wide_field)) return std::nullopt;
  return Member{path, parts[1], lower_case(parts[2].str()) == "pan"};
}

bool is_processed(const fs::path& path) {
  start_gdal();
  const Dataset dataset(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER));
  const OGRSpatialReference* crs = dataset ? dataset->GetSpatialRef() : nullptr;
  return crs != nullptr && (crs->IsProjected() != 0 || !read_source_info(*dataset, path).steps.empty());
}

bool DeliveryMember::is_wide_field() const { return product.find("_WFV") != std::string::npos; }

std::optional<Delivery> open_delivery(const fs::path& path, const DeliveryOptions& options, Progress& progress) {
  return DeliveryOpener(path, options, progress).open();
}

}  // namespace cropmap::io
