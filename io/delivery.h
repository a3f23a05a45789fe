#pragma once

#include "core/progress.h"
#include "core/source.h"
#include "io/gaofen_metadata.h"
#include "io/raster_source.h"

namespace cropmap::io {

/// One of a delivery's TIFFs, by its name.
struct DeliveryMember {
  std::filesystem::path path;
  /// What the files of one delivery share.
  std::string product;
  bool is_pan = false;

  bool is_wide_field() const;
  /// The parts of a wide-field image are scenes of their own.
  std::string scene_name() const { return is_wide_field() ? path.stem().string() : product; }
};

std::optional<DeliveryMember> as_delivery_member(const std::filesystem::path& path);
/// A processed image may keep its delivery's name.
bool is_processed(const std::filesystem::path& path);

/// A Gaofen Level 1A product: counts in the sensor's geometry, each image with its RPC.
struct Delivery {
  SourcePtr colours;
  /// Null for a camera that has none, or if it was not wanted.
  SourcePtr pan;
  /// No value if the XML is missing. `xml_name` is then what to look for.
  std::optional<Acquisition> acquisition;
  std::string xml_name;
};

struct DeliveryOptions {
  bool with_pan = true;
  /// In place of the delivery's own; empty for that. A file that is no delivery's is left to the caller.
  std::filesystem::path pan;
  /// Where an archive is unpacked, for as long as the sources live; empty for the system's temporary folder.
  std::filesystem::path scratch;
  RasterOptions raster;
};

/// Opens an archive, a folder, or one of a delivery's TIFFs. No value for a folder or file that is something else.
std::optional<Delivery> open_delivery(const std::filesystem::path& path, const DeliveryOptions& options,
                                      Progress& progress);

}  // namespace cropmap::io
