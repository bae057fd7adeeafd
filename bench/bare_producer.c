/* The baseline for draining a backlog: librdkafka with nothing to do but send.
 *
 *     bare_producer BROKER TOPIC FILE
 *
 * The file has, for each record, its sized key and value, a count, and each header's sized name and value. Prints the
 * seconds from the first record to the last acknowledgement. */
#include "core/buffer.h"

#include <fcntl.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum { PATIENCE_MS = 600000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static weir_text mapped(const char *path)
{
    struct stat facts;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &facts) != 0)
        return WEIR_NO_TEXT;
    void *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    return bytes == MAP_FAILED ? WEIR_NO_TEXT : (weir_text){bytes, (size_t)facts.st_size};
}

static bool send_record(rd_kafka_t *producer, rd_kafka_topic_t *topic, weir_reader *in)
{
    weir_text key = weir_get_sized(in);
    weir_text value = weir_get_sized(in);
    size_t count = weir_get_count(in);
    rd_kafka_headers_t *headers = rd_kafka_headers_new(count);
    for (; count > 0; count--) {
        weir_text name = weir_get_sized(in);
        weir_text content = weir_get_sized(in);
        rd_kafka_header_add(headers, name.data, (ssize_t)name.size, content.data, (ssize_t)content.size);
    }
    rd_kafka_resp_err_t result = RD_KAFKA_RESP_ERR__QUEUE_FULL;
    for (int wait = 0; result == RD_KAFKA_RESP_ERR__QUEUE_FULL; wait = 1) {
        if (wait)
            rd_kafka_poll(producer, wait);
        result = rd_kafka_producev(producer, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_KEY(key.data, key.size),
                                   RD_KAFKA_V_VALUE((void *)value.data, value.size), RD_KAFKA_V_HEADERS(headers),
                                   RD_KAFKA_V_END);
    }
    return result == RD_KAFKA_RESP_ERR_NO_ERROR;
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "bootstrap.servers", arguments[1], NULL, 0);
    rd_kafka_conf_set(conf, "enable.metrics.push", "false", NULL, 0);
    rd_kafka_t *producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, NULL, 0);
    rd_kafka_topic_t *topic = producer ? rd_kafka_topic_new(producer, arguments[2], NULL) : NULL;
    const rd_kafka_metadata_t *metadata = NULL;
    weir_reader in = {.rest = mapped(arguments[3])};
    if (!topic || !in.rest.data || rd_kafka_metadata(producer, 0, topic, &metadata, PATIENCE_MS))
        return 1;
    double began = now();
    while (in.rest.size > 0)
        if (!send_record(producer, topic, &in))
            return 1;
    if (rd_kafka_flush(producer, PATIENCE_MS))
        return 1;
    printf("%f\n", now() - began);
    return 0;
}
