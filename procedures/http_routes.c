/* Everything that is served under the mount. */
#include "procedures/documents.h"
#include "procedures/http_connectors.h"
#include "procedures/http_monitor.h"

const weir_http_route weir_http_routes[] = {
    {"GET", "", .handle = weir_http_worker, .for_json_clients = true},
    {"GET", "", .handle = weir_http_page, .may_be_linked_to = true},
    {"GET", "status", .handle = weir_http_status},
    {"GET", "metrics", .handle = weir_http_metrics, .may_be_anonymous = true},
    {"GET", "connectors", .handle = weir_http_list_connectors},
    {"POST", "connectors", .handle = weir_http_create_connector},
    {"GET", "connectors/*", .handle = weir_http_connector},
    {"DELETE", "connectors/*", .handle = weir_http_delete_connector},
    {"GET", "connectors/*/config", .handle = weir_http_connector_config},
    {"PUT", "connectors/*/config", .handle = weir_http_put_connector},
    {"GET", "connectors/*/status", .handle = weir_http_connector_status},
    {"GET", "connectors/*/topics", .handle = weir_http_connector_topics},
    {"PUT", "connectors/*/pause", .handle = weir_http_pause_connector},
    {"PUT", "connectors/*/resume", .handle = weir_http_resume_connector},
    {"PUT", "connectors/*/stop", .handle = weir_http_stop_connector},
    {"POST", "connectors/*/restart", .handle = weir_http_restart_connector},
    {"GET", "connectors/*/tasks", .handle = weir_http_tasks},
    {"GET", "connectors/*/tasks/*/status", .handle = weir_http_task_status},
    {"POST", "connectors/*/tasks/*/restart", .handle = weir_http_restart_connector},
    {"GET", "connector-plugins", .handle = weir_http_plugins},
    {"PUT", "connector-plugins/*/config/validate", .handle = weir_http_validate},
    {"POST", "documents", .handle = weir_http_load_document},
    {0},
};
