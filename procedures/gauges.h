/* The JMX gauges of the Connector for Kafka, for every flow. */
#ifndef WEIR_GAUGES_H
#define WEIR_GAUGES_H

#include "procedures/database.h"

/* Brings them up to date. A failure leaves them as they were, until the next call. */
void weir_gauges_post(weir_database *database);

#endif
