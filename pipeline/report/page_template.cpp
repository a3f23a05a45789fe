// ccache:disable
#include "io/embed.h"
#include "pipeline/report/templates.h"

namespace cropmap::pipeline {

CROPMAP_EMBED(page_template, "pipeline/report/page.html")
CROPMAP_EMBED(training_template, "pipeline/report/training.html")
CROPMAP_EMBED(photos_template, "pipeline/report/photos.html")
CROPMAP_EMBED(sheet_style, "pipeline/report/sheet.css")

}  // namespace cropmap::pipeline
