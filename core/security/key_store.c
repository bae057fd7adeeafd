#include "core/security/store_formats.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <unistd.h>

const char *weir_system_authorities(void)
{
    static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                          "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    for (size_t i = 0; i < WEIR_COUNT(bundles); i++)
        if (access(bundles[i], R_OK) == 0)
            return bundles[i];
    return NULL;
}

bool weir_store_add_certificate(weir_store_reading *in, X509 *certificate)
{
    if (!certificate)
        return weir_fail(in->err, WEIR_EDATA, "one of the certificates is damaged");
    if (sk_X509_push(in->certificates, certificate) > 0)
        return true;
    X509_free(certificate);
    return weir_fail_memory(in->err);
}

bool weir_store_add_key(weir_store_reading *in, EVP_PKEY *key)
{
    if (!key)
        return weir_fail(in->err, WEIR_EDATA, "the private key cannot be read. Is ssl.key.password missing or wrong?");
    if (!in->key) {
        in->key = key;
        return true;
    }
    EVP_PKEY_free(key);
    return weir_fail(in->err, WEIR_EDATA, "the store holds more than one private key. Keep only Weir's in it");
}

static bool begins_with(weir_text content, weir_text magic)
{
    return content.size >= magic.size && memcmp(content.data, magic.data, magic.size) == 0;
}

static bool read_store(weir_store_reading *in)
{
    weir_key_store *store = &in->store;
    if (!store->key_password)
        store->key_password = store->password ? store->password : "";
    in->certificates = sk_X509_new_null();
    if (!in->certificates)
        return weir_fail_memory(in->err);
    if (store->content.size > 2 * WEIR_MAX_STORE_SIZE)
        return weir_fail(in->err, WEIR_EDATA, "the store is too large");
    if (begins_with(store->content, WEIR_TEXT("\xFE\xED\xFE\xED")))
        return weir_store_read_jks(in);
    if (weir_text_contains(store->content, "-----BEGIN "))
        return weir_store_read_pem(in);
    return weir_store_read_pkcs12(in);
}

static void end_reading(weir_store_reading *in)
{
    sk_X509_pop_free(in->certificates, X509_free);
    EVP_PKEY_free(in->key);
    weir_arena_free(&in->scratch);
    /* Or librdkafka would report what is left in this thread's queue as its own trouble. */
    ERR_clear_error();
}

static bool to_pem(const STACK_OF(X509) * certificates, const EVP_PKEY *key, weir_arena *arena, weir_text *pem,
                   weir_error *err)
{
    BIO *out = BIO_new(BIO_s_secmem());
    bool ok = out && (!key || PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL));
    for (int i = 0; ok && i < sk_X509_num(certificates); i++)
        ok = PEM_write_bio_X509(out, sk_X509_value(certificates, i));
    char *written = NULL;
    long size = ok ? BIO_get_mem_data(out, &written) : 0;
    *pem = size > 0 ? weir_arena_copy(arena, (weir_text){written, (size_t)size}) : WEIR_NO_TEXT;
    BIO_free(out);
    return pem->data || weir_fail_memory(err);
}

bool weir_key_store_authorities(const weir_key_store *store, weir_arena *arena, weir_text *certificates,
                                weir_error *err)
{
    weir_store_reading in = {.store = *store, .err = err};
    bool ok = read_store(&in) &&
              (sk_X509_num(in.certificates) > 0 || weir_fail(err, WEIR_EDATA, "there is no certificate in it")) &&
              to_pem(in.certificates, NULL, arena, certificates, err);
    end_reading(&in);
    return ok;
}

/* A store keeps its certificates in any order, and often some that have nothing to do with its key. */
static bool find_chain(const weir_store_reading *in, weir_arena *arena, weir_text *pem)
{
    for (int i = 0; i < sk_X509_num(in->certificates); i++) {
        X509 *own = sk_X509_value(in->certificates, i);
        if (X509_check_private_key(own, in->key) != 1)
            continue;
        STACK_OF(X509) *chain = X509_build_chain(own, in->certificates, NULL, 1, NULL, NULL);
        bool ok = to_pem(chain, NULL, arena, pem, in->err);
        sk_X509_pop_free(chain, X509_free);
        return ok;
    }
    return weir_fail(in->err, WEIR_EDATA, "there is no certificate for the private key");
}

bool weir_key_store_identity(const weir_key_store *store, weir_arena *arena, weir_text *key, weir_text *chain,
                             weir_error *err)
{
    weir_store_reading in = {.store = *store, .wants_key = true, .err = err};
    bool ok = read_store(&in) && (in.key || weir_fail(err, WEIR_EDATA, "there is no private key in it")) &&
              find_chain(&in, arena, chain) && to_pem(NULL, in.key, arena, key, err);
    end_reading(&in);
    return ok;
}
