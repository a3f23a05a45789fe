#pragma once

#include "pipeline/cli/arguments.h"
#include "pipeline/learning/gatherer.h"
#include "pipeline/mapper.h"
#include "pipeline/reference.h"

// Options that several commands take: each group's declaration, and what it is read into.
namespace cropmap::pipeline::cli {

Options general_options();
inference::Device read_device(const Arguments& arguments);
/// No value for auto.
std::optional<inference::Precision> read_precision(const Arguments& arguments);
/// Needs the command's own --output.
OutputOptions read_output(const Arguments& arguments);

/// `own` followed by the groups of options that describe a scene.
std::vector<Options> with_scene_options(std::vector<Options> own);
SceneOptions read_scene(const Arguments& arguments, const std::string& path);
inline SceneOptions read_scene(const Arguments& arguments) {
  return read_scene(arguments, arguments.operands().front());
}

Options model_options();
/// For the commands that map one scene.
Option parcels_option();
Options onnx_options();
ModelFile read_model_file(const Arguments& arguments, const std::string& path);
ModelOptions read_model(const Arguments& arguments);

Options label_options();
/// With the first of the label files, if there is any.
ReferenceOptions read_reference(const Arguments& arguments);

Options gathering_options();
/// Throws an InputError if there is no operand.
GatherOptions read_gathering(const Arguments& arguments);

}  // namespace cropmap::pipeline::cli
