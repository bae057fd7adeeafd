/* PKCS12, walked here because PKCS12_parse() cannot open what JDK 8, JDK 11 and OpenSSL 1 wrote. They hid certificates
 * with 40-bit RC2, which OpenSSL 3 keeps in a plug-in, and as deprecated functions. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "core/security/store_formats.h"

#include <openssl/pkcs12.h>
#include <openssl/rc2.h>

enum { RC2_KEY_SIZE = 5 };

static bool derive(const char *password, const PBEPARAM *recipe, int purpose, unsigned char *out, int size)
{
    return PKCS12_key_gen_utf8(password, -1, (unsigned char *)ASN1_STRING_get0_data(recipe->salt),
                               ASN1_STRING_length(recipe->salt), purpose, (int)ASN1_INTEGER_get(recipe->iter), size,
                               out, EVP_sha1());
}

static STACK_OF(PKCS12_SAFEBAG) * open_rc2(weir_store_reading *in, const char *password, const PKCS7_ENC_CONTENT *safe)
{
    unsigned char secret[RC2_KEY_SIZE];
    unsigned char vector[RC2_BLOCK];
    int size = safe->enc_data ? ASN1_STRING_length(safe->enc_data) : 0;
    unsigned char *plain =
        size > 0 && size % RC2_BLOCK == 0 ? WEIR_NEW(&in->scratch, unsigned char, (size_t)size) : NULL;
    PBEPARAM *recipe = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBEPARAM), safe->algorithm->parameter);
    bool ok = plain && recipe && derive(password, recipe, PKCS12_KEY_ID, secret, sizeof secret) &&
              derive(password, recipe, PKCS12_IV_ID, vector, sizeof vector);
    PBEPARAM_free(recipe);
    if (!ok)
        return NULL;
    RC2_KEY key;
    RC2_set_key(&key, sizeof secret, secret, 8 * sizeof secret);
    RC2_cbc_encrypt(ASN1_STRING_get0_data(safe->enc_data), plain, size, &key, vector, RC2_DECRYPT);
    return (STACK_OF(PKCS12_SAFEBAG) *)ASN1_item_d2i(NULL, &(const unsigned char *){plain}, size,
                                                     ASN1_ITEM_rptr(PKCS12_SAFEBAGS));
}

static STACK_OF(PKCS12_SAFEBAG) * open_safe(weir_store_reading *in, const char *password, PKCS7 *safe)
{
    if (!PKCS7_type_is_encrypted(safe) || !safe->d.encrypted)
        return PKCS12_unpack_p7data(safe);
    const PKCS7_ENC_CONTENT *content = safe->d.encrypted->enc_data;
    return OBJ_obj2nid(content->algorithm->algorithm) == NID_pbe_WithSHA1And40BitRC2_CBC
               ? open_rc2(in, password, content)
               : PKCS12_unpack_p7encdata(safe, password, -1);
}

static bool read_bag(weir_store_reading *in, const PKCS12_SAFEBAG *bag)
{
    int kind = PKCS12_SAFEBAG_get_nid(bag);
    if (kind == NID_certBag)
        return weir_store_add_certificate(in, PKCS12_SAFEBAG_get1_cert(bag));
    if (kind == NID_keyBag && in->wants_key)
        return weir_store_add_key(in, EVP_PKCS82PKEY(PKCS12_SAFEBAG_get0_p8inf(bag)));
    if (kind != NID_pkcs8ShroudedKeyBag || !in->wants_key)
        return true;
    PKCS8_PRIV_KEY_INFO *unlocked = PKCS12_decrypt_skey(bag, in->store.key_password, -1);
    EVP_PKEY *key = unlocked ? EVP_PKCS82PKEY(unlocked) : NULL;
    PKCS8_PRIV_KEY_INFO_free(unlocked);
    return weir_store_add_key(in, key);
}

static bool read_safe(weir_store_reading *in, const char *password, PKCS7 *safe)
{
    STACK_OF(PKCS12_SAFEBAG) *bags = open_safe(in, password, safe);
    bool ok = bags || weir_fail(in->err, WEIR_EDATA, WEIR_STORE_LOCKED ", or its cipher is not supported");
    for (int i = 0; ok && i < sk_PKCS12_SAFEBAG_num(bags); i++)
        ok = read_bag(in, sk_PKCS12_SAFEBAG_value(bags, i));
    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    return ok;
}

bool weir_store_read_pkcs12(weir_store_reading *in)
{
    const char *password = in->store.password ? in->store.password : "";
    const unsigned char *bytes = (const unsigned char *)in->store.content.data;
    PKCS12 *store = d2i_PKCS12(NULL, &bytes, (long)in->store.content.size);
    STACK_OF(PKCS7) *safes = store ? PKCS12_unpack_authsafes(store) : NULL;
    bool ok = (safes || weir_fail(in->err, WEIR_EDATA, "this is not JKS, PKCS12 or PEM, or it is damaged")) &&
              (!in->store.password || !PKCS12_mac_present(store) || PKCS12_verify_mac(store, password, -1) ||
               weir_fail(in->err, WEIR_EDATA, WEIR_STORE_LOCKED));
    for (int i = 0; ok && i < sk_PKCS7_num(safes); i++)
        ok = read_safe(in, password, sk_PKCS7_value(safes, i));
    sk_PKCS7_pop_free(safes, PKCS7_free);
    PKCS12_free(store);
    return ok;
}
