/* Kafka Connect's REST calls, with its status codes and bodies. Every connector has the one task 0. */
#ifndef WEIR_HTTP_CONNECTORS_H
#define WEIR_HTTP_CONNECTORS_H

#include "procedures/http.h"

weir_http_handler weir_http_worker, weir_http_plugins, weir_http_validate;
weir_http_handler weir_http_list_connectors, weir_http_create_connector, weir_http_put_connector,
    weir_http_delete_connector;
weir_http_handler weir_http_connector, weir_http_connector_config, weir_http_connector_status, weir_http_tasks,
    weir_http_task_status, weir_http_connector_topics;
weir_http_handler weir_http_pause_connector, weir_http_resume_connector, weir_http_stop_connector,
    weir_http_restart_connector;

#endif
