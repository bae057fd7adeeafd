/* Why a broker and a client would not accept each other, and what to do about it. */
#ifndef WEIR_DIAGNOSIS_H
#define WEIR_DIAGNOSIS_H

#include <librdkafka/rdkafka.h>
#include <stdbool.h>

typedef struct {
    const char *headline; /* follows "the broker at <address> " */
    const char *advice;
    bool before_connecting; /* no broker was tried */
} weir_diagnosis;

/* `reason` is librdkafka's, and `verdict` is OpenSSL's on the last certificate that it refused. NULL if the fault is
 * not one of security. */
const weir_diagnosis *weir_diagnose_connection(const char *reason, int verdict);
/* NULL unless the code says that the account lacks a right. */
const char *weir_advice_on_rights(rd_kafka_resp_err_t code);

#endif
