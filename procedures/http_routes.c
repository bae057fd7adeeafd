/* Everything that is served under the mount. */
#include "procedures/http_monitor.h"

const weir_http_route weir_http_routes[] = {
    {"GET", "", .handle = weir_http_page, .may_be_linked_to = true},
    {"GET", "status", .handle = weir_http_status},
    {"GET", "metrics", .handle = weir_http_metrics, .may_be_anonymous = true},
    {0},
};
