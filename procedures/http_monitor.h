/* The status of the flows over HTTP: for people, for the page's script, and for Prometheus. */
#ifndef WEIR_HTTP_MONITOR_H
#define WEIR_HTTP_MONITOR_H

#include "procedures/http.h"

weir_http_handler weir_http_page, weir_http_status, weir_http_metrics;

#endif
