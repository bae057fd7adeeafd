#include "core/kafka_courier.h"

#include <stdio.h>
#include <stdlib.h>

struct weir_receipt {
    weir_monitor lock;
    size_t holders;
    rd_kafka_resp_err_t first_error;
    weir_delivered last;
};

weir_receipt *weir_receipt_new(void)
{
    weir_receipt *receipt = calloc(1, sizeof *receipt);
    if (receipt) {
        weir_monitor_init(&receipt->lock);
        receipt->holders = 1;
    }
    return receipt;
}

static void let_go(weir_receipt *receipt, rd_kafka_resp_err_t code, const rd_kafka_message_t *message)
{
    weir_monitor_lock(&receipt->lock);
    if (!receipt->first_error)
        receipt->first_error = code;
    if (message)
        receipt->last =
            (weir_delivered){message->partition, message->offset, rd_kafka_message_timestamp(message, NULL)};
    bool unheld = --receipt->holders == 0;
    weir_monitor_unlock(&receipt->lock);
    if (unheld)
        free(receipt);
}

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *unused)
{
    (void)unused;
    let_go(message->_private, message->err, message);
    rd_kafka_yield(handle);
}

weir_client *weir_courier_new(const weir_kafka_options *options, int timeout_ms, weir_error *err)
{
    char timeout[16];
    snprintf(timeout, sizeof timeout, "%d", timeout_ms);
    const char *const forced[] = {"enable.idempotence",
                                  "true",
                                  "message.timeout.ms",
                                  timeout,
                                  "linger.ms",
                                  "0",
                                  "queue.buffering.max.messages",
                                  "0",
                                  NULL};
    return weir_client_new(&(weir_client_plan){RD_KAFKA_PRODUCER, options, forced, on_delivery}, err);
}

void weir_courier_free(weir_client *courier)
{
    if (!courier)
        return;
    rd_kafka_t *handle = weir_client_handle(courier);
    rd_kafka_purge(handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    while (rd_kafka_poll(handle, 0) > 0)
        continue;
    weir_client_free(courier);
}

bool weir_courier_is_spent(weir_client *courier)
{
    return rd_kafka_fatal_error(weir_client_handle(courier), NULL, 0) != RD_KAFKA_RESP_ERR_NO_ERROR;
}

rd_kafka_resp_err_t weir_parcel_produce(rd_kafka_t *producer, const weir_parcel *parcel, void *opaque)
{
    rd_kafka_resp_err_t code = rd_kafka_producev(
        producer, RD_KAFKA_V_TOPIC(parcel->topic), RD_KAFKA_V_PARTITION(parcel->partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(parcel->key.data, parcel->key.size),
        RD_KAFKA_V_VALUE((void *)parcel->value.data, parcel->value.size), RD_KAFKA_V_TIMESTAMP(parcel->timestamp),
        RD_KAFKA_V_HEADERS(parcel->headers), RD_KAFKA_V_OPAQUE(opaque), RD_KAFKA_V_END);
    if (code && parcel->headers)
        rd_kafka_headers_destroy(parcel->headers);
    return code;
}

void weir_courier_send(weir_client *courier, const weir_parcel *parcel, weir_receipt *receipt)
{
    if (!receipt) {
        if (parcel->headers)
            rd_kafka_headers_destroy(parcel->headers);
        return;
    }
    weir_monitor_lock(&receipt->lock);
    receipt->holders++;
    weir_monitor_unlock(&receipt->lock);
    rd_kafka_resp_err_t code = weir_parcel_produce(weir_client_handle(courier), parcel, receipt);
    if (code)
        let_go(receipt, code, NULL);
}

static bool is_answered(weir_receipt *receipt, rd_kafka_resp_err_t *code, weir_delivered *last)
{
    WEIR_LOCKED(&receipt->lock);
    *code = receipt->first_error || receipt->holders == 1 ? receipt->first_error : RD_KAFKA_RESP_ERR__TIMED_OUT;
    *last = receipt->last;
    return receipt->holders == 1;
}

bool weir_courier_await(weir_client *courier, weir_receipt *receipt, weir_patience patience, weir_delivered *last,
                        weir_error *err)
{
    if (!receipt)
        return weir_fail_memory(err);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    int64_t deadline = weir_now() + patience.milliseconds;
    /* The wait is short because another sender's thread may be the one that is handed our answer. */
    while (!is_answered(receipt, &code, last) && !weir_patience_cancelled(patience) && weir_now() < deadline)
        rd_kafka_poll(weir_client_handle(courier), 2);
    let_go(receipt, RD_KAFKA_RESP_ERR_NO_ERROR, NULL);
    if (!code)
        return true;
    weir_client_explain(courier, code, err);
    if (weir_kafka_refuses_record(code))
        err->code = WEIR_EDATA;
    return false;
}

bool weir_kafka_refuses_record(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
           code == RD_KAFKA_RESP_ERR_INVALID_RECORD || code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP;
}
