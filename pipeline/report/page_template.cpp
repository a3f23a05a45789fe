// ccache:disable
#include "io/embed.h"

namespace cropmap::pipeline {

CROPMAP_EMBED(page_template, "pipeline/report/page.html")  // NOLINT(misc-use-internal-linkage): page.h declares it
// NOLINTNEXTLINE(misc-use-internal-linkage): training_page.h declares it
CROPMAP_EMBED(training_template, "pipeline/report/training.html")

}  // namespace cropmap::pipeline
