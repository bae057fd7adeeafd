/* Gives a framed record its schemas' ids just before it is sent, so that no commit waits for the registry. */
#ifndef WEIR_STAMPING_H
#define WEIR_STAMPING_H

#include "core/formats/registrar.h"
#include "listener/message.h"
#include "listener/source_plan.h"
#include "listener/topic.h"

/* A zeroed one is ready. */
typedef struct {
    weir_registrar *registrar;
    weir_buffer key, value;
} weir_stamping;

void weir_stamping_free(weir_stamping *stamping);
/* Points the record at stamped copies, which hold until the next call. False if the topic has been held instead. */
bool weir_stamping_apply(weir_stamping *stamping, const weir_delivery_plan *plan, const atomic_bool *cancel,
                         weir_topic *topic, weir_record *record);

#endif
