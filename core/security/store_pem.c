/* PEM as the Java client takes it. A properties file leaves it on one line, which OpenSSL cannot read. */
#include "core/buffer.h"
#include "core/security/store_formats.h"

#include <openssl/pem.h>

enum { LINE_LENGTH = 64 };

static bool take_until(weir_text *rest, const char *mark, weir_text *before)
{
    const char *found = memmem(rest->data, rest->size, mark, strlen(mark));
    if (!found)
        return false;
    *before = (weir_text){rest->data, (size_t)(found - rest->data)};
    *rest = weir_text_from(*rest, before->size + strlen(mark));
    return true;
}

static void put_block(weir_buffer *out, weir_text label, weir_text body)
{
    /* A key that is encrypted in OpenSSL's old way has headers, whose lines must stay as they are. */
    bool has_headers = weir_text_contains(body, "Proc-Type:");
    body = weir_text_trim(body);
    weir_put_printf(out, "-----BEGIN %.*s-----\n", WEIR_ALL(label));
    for (size_t i = 0, written = 0; i < body.size; i++) {
        if (!has_headers && weir_is_blank(body.data[i]))
            continue;
        if (!has_headers && written > 0 && written % LINE_LENGTH == 0)
            weir_put_u8(out, '\n');
        weir_put(out, &body.data[i], 1);
        written++;
    }
    weir_put_printf(out, "\n-----END %.*s-----\n", WEIR_ALL(label));
}

static bool read_block(weir_store_reading *in, weir_text label, weir_text body)
{
    bool is_key = in->wants_key && weir_text_contains(label, "PRIVATE KEY");
    if (!is_key && !weir_text_take_suffix(&(weir_text){label.data, label.size}, "CERTIFICATE"))
        return true;
    weir_buffer block = {0};
    put_block(&block, label, body);
    BIO *bytes = block.failed ? NULL : BIO_new_mem_buf(block.data, (int)block.size);
    /* Given no password, OpenSSL would ask for one on the terminal. */
    void *password = (void *)in->store.key_password;
    bool ok = (bytes || weir_fail_memory(in->err)) &&
              (is_key ? weir_store_add_key(in, PEM_read_bio_PrivateKey(bytes, NULL, NULL, password))
                      : weir_store_add_certificate(in, PEM_read_bio_X509_AUX(bytes, NULL, NULL, password)));
    BIO_free(bytes);
    weir_buffer_free(&block);
    return ok;
}

bool weir_store_read_pem(weir_store_reading *in)
{
    weir_text rest = in->store.content;
    weir_text label;
    weir_text body;
    while (take_until(&rest, "-----BEGIN ", &body)) {
        if (!take_until(&rest, "-----", &label) || !take_until(&rest, "-----END ", &body))
            return weir_fail(
                in->err, WEIR_EDATA,
                "the PEM has no END line. In a properties file, each of its lines must end in a backslash");
        if (!read_block(in, label, body))
            return false;
    }
    return true;
}
