// ccache:disable
#include "io/embed.h"

namespace cropmap::pipeline {

CROPMAP_EMBED(page_template, "pipeline/report/page.html")  // NOLINT(misc-use-internal-linkage): page.h declares it

}  // namespace cropmap::pipeline
