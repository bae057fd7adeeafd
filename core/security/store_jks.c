/* Java's own store: big-endian entries, and then a SHA-1 of the password and all that came before. */
#include "core/buffer.h"
#include "core/security/store_formats.h"

#include <openssl/pkcs12.h>
#include <openssl/sha.h>

enum { KEY_ENTRY = 1, CERTIFICATE_ENTRY = 2, DIGEST = SHA_DIGEST_LENGTH };

static uint32_t get_number(weir_reader *reader, size_t size)
{
    weir_text bytes = weir_get(reader, size);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

static weir_text get_counted(weir_reader *reader, size_t size_of_count)
{
    return weir_get(reader, get_number(reader, size_of_count));
}

/* The password goes in as big-endian UTF-16. */
static bool digest_with(const char *password, weir_text first, weir_text second, unsigned char digest[DIGEST])
{
    unsigned char *wide = NULL;
    int size = 0;
    EVP_MD_CTX *sum = EVP_MD_CTX_new();
    bool ok = sum && OPENSSL_utf82uni(password, -1, &wide, &size) && EVP_DigestInit_ex(sum, EVP_sha1(), NULL) &&
              EVP_DigestUpdate(sum, wide, (size_t)size - 2) && EVP_DigestUpdate(sum, first.data, first.size) &&
              EVP_DigestUpdate(sum, second.data, second.size) && EVP_DigestFinal_ex(sum, digest, NULL);
    OPENSSL_clear_free(wide, (size_t)size);
    EVP_MD_CTX_free(sum);
    return ok;
}

static bool has_digest(const char *password, weir_text first, weir_text second, const void *expected)
{
    unsigned char digest[DIGEST];
    return digest_with(password, first, second, digest) && memcmp(digest, expected, DIGEST) == 0;
}

/* A salt, the key XORed with a chain of digests that starts from the salt, and a digest of the key. */
static EVP_PKEY *unlock(weir_store_reading *in, const unsigned char *locked, size_t locked_size)
{
    const char *password = in->store.key_password;
    size_t size = locked_size - WEIR_MIN(locked_size, (size_t)2 * DIGEST);
    unsigned char *plain = size > 0 ? WEIR_NEW(&in->scratch, unsigned char, size) : NULL;
    if (!plain)
        return NULL;
    unsigned char pad[DIGEST];
    memcpy(pad, locked, DIGEST);
    for (size_t i = 0; i < size; i++) {
        if (i % DIGEST == 0 && !digest_with(password, (weir_text){(char *)pad, DIGEST}, WEIR_TEXT(""), pad))
            return NULL;
        plain[i] = locked[DIGEST + i] ^ pad[i % DIGEST];
    }
    EVP_PKEY *key = has_digest(password, (weir_text){(char *)plain, size}, WEIR_TEXT(""), locked + DIGEST + size)
                        ? d2i_AutoPrivateKey(NULL, &(const unsigned char *){plain}, (long)size)
                        : NULL;
    OPENSSL_cleanse(plain, size);
    return key;
}

static bool read_key(weir_store_reading *in, weir_text der)
{
    X509_SIG *wrapped = d2i_X509_SIG(NULL, &(const unsigned char *){(const unsigned char *)der.data}, (long)der.size);
    if (!wrapped)
        return weir_fail(in->err, WEIR_EDATA, WEIR_STORE_DAMAGED);
    const ASN1_OCTET_STRING *locked = NULL;
    X509_SIG_get0(wrapped, NULL, &locked);
    EVP_PKEY *key = unlock(in, ASN1_STRING_get0_data(locked), (size_t)ASN1_STRING_length(locked));
    X509_SIG_free(wrapped);
    return weir_store_add_key(in, key);
}

static bool read_entry(weir_store_reading *in, weir_reader *reader, uint32_t version)
{
    uint32_t kind = get_number(reader, 4);
    get_counted(reader, 2); /* the alias */
    weir_get(reader, 8);    /* the date */
    weir_text key = kind == KEY_ENTRY ? get_counted(reader, 4) : WEIR_NO_TEXT;
    uint32_t count = kind == KEY_ENTRY ? get_number(reader, 4) : 1;
    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        if (version > 1)
            get_counted(reader, 2); /* "X.509" */
        weir_text der = get_counted(reader, 4);
        const unsigned char *bytes = (const unsigned char *)der.data;
        if (bytes && !weir_store_add_certificate(in, d2i_X509(NULL, &bytes, (long)der.size)))
            return false;
    }
    if (reader->failed || (kind != KEY_ENTRY && kind != CERTIFICATE_ENTRY))
        return weir_fail(in->err, WEIR_EDATA, WEIR_STORE_DAMAGED);
    return !key.data || !in->wants_key || read_key(in, key);
}

bool weir_store_read_jks(weir_store_reading *in)
{
    weir_text content = in->store.content;
    weir_reader reader = weir_reader_at(content, 4);
    uint32_t version = get_number(&reader, 4);
    uint32_t count = get_number(&reader, 4);
    if (reader.rest.size < DIGEST)
        return weir_fail(in->err, WEIR_EDATA, WEIR_STORE_DAMAGED);
    content.size -= DIGEST;
    reader.rest.size -= DIGEST;
    /* As in Java, a store opens unchecked if no password is given. */
    if (in->store.password &&
        !has_digest(in->store.password, WEIR_TEXT("Mighty Aphrodite"), content, content.data + content.size))
        return weir_fail(in->err, WEIR_EDATA, WEIR_STORE_LOCKED);
    while (count-- > 0)
        if (!read_entry(in, &reader, version))
            return false;
    return true;
}
