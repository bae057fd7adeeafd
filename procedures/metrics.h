/* The rows of streams.status() in Prometheus' text format, version 0.0.4. */
#ifndef WEIR_METRICS_H
#define WEIR_METRICS_H

#include "core/flow.h"

void weir_metrics_put(weir_buffer *out, const weir_flow_rows *rows);

#endif
