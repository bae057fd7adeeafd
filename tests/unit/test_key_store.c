#include "core/base64.h"
#include "core/security/key_store.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

/* One throw-away key, as keytool writes it: in JKS, and in the PKCS12 of JDK 8, with RC2 and triple DES. */
static const char jks[] =
    "/u3+7QAAAAIAAAABAAAAAQABdwAAAaLgjUO+AAAAfzB9MA4GCisGAQQBKgIRAQEFAARr4GlCNhs2AQXxC8IFwzgz01b4C6condki+3NuSZwj"
    "6kzXBy1psWbDSukdlSoCR73plD0Urg7ob0M9k6w/OBTgCijSblfDGYV3IjSI/da0OSCYEoVTiAxMihy0amAe97ZVZFYVF2k40FMcA0AAAAAB"
    "AAVYLjUwOQAAATQwggEwMIHWoAMCAQICCQChv69eNoy7LjAKBggqhkjOPQQDAjAMMQowCAYDVQQDEwF3MB4XDTI3MDEwNDExNTQ0M1oXDTI3"
    "MDQwNDExNTQ0M1owDDEKMAgGA1UEAxMBdzBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABENYxSGLuJ9JnJdqLjuJJgpFHveVJb1CES7CCqhS"
    "r3MW/WPrY07cR2hMmBPYgDALm35tpARjqv2zZg4bWau1vB+jITAfMB0GA1UdDgQWBBSjv12euDmpLGEedXDs4hg2JiWN/jAKBggqhkjOPQQD"
    "AgNJADBGAiEA+h/oDRvj1xaL8sPxbp3qe3JRTwCa1WbxFrQinuEFLwMCIQDcwt18Tftv/v62fgV2FpNeS+XBAItyUaN7Yh3m/uDHLli7OQnt"
    "zvuCTNShucsBOidXMu/F";
static const char old_pkcs12[] =
    "MIIDLgIBAzCCAucGCSqGSIb3DQEHAaCCAtgEggLUMIIC0DCB1QYJKoZIhvcNAQcBoIHHBIHEMIHBMIG+BgsqhkiG9w0BDAoBAqB3MHUwKQYK"
    "KoZIhvcNAQwBAzAbBBSkC4ZSAw7QVC4LG7LWylaSstVp6QIDAMNQBEhM0TK/Eh1hnPnI1O4bbFv8YNRQcn3deD3wtBaWYHjDd0QrSTwYN4R/"
    "fwo8hwhXQmlrnVpoKdpeTWcsvXDDXxukuK9Z2//SBToxNjARBgkqhkiG9w0BCRQxBB4CAHcwIQYJKoZIhvcNAQkVMRQEElRpbWUgMTc5OTA2"
    "MzY4NTczOTCCAfQGCSqGSIb3DQEHBqCCAeUwggHhAgEAMIIB2gYJKoZIhvcNAQcBMCkGCiqGSIb3DQEMAQYwGwQUErpW5cmEHu6+K7DfA1oN"
    "Ar/3sEwCAwDDUICCAaAV6ibJcbXvG2Ov91Z66ED9C+pr9aQ1Buluq/zv6WPB36RemtE7E6PASQpXiq9MCX+uVGBJPrXuccjxe0SMTtq/O3g7"
    "qJu+4H3iO4LG/hE+CSUp3619hBsT2W9uM540lQS7ZvCHfJvUCTjr+cpoheHZcatFvboGTeOAbcWRWJ1cY3sTfB7jLmR1Lg9LSVBXW2BYuQZn"
    "lMrcpUzy12TNqs5jTxlINK/AlQ8bbjTHkhgsCqK9ZNzLy5NgFWHQmiS89pRvJUVYMMxzRoQW54l7mFCqCxhBGSlb8LZGohw9+4XCBUH+Yw/Q"
    "I6YT/I0EeIIYI1wjAuek5a509yIGseISfK0yY2zPHwLs6iApwEngWOusEKYP2dJed7OupGO89MUmXUTHZdDPcFwAPWe7WgZxqxD27DF2wDWl"
    "xBltwtFQOMshMZVr24NhGaQUfQuY0Ul4YihK+OkzNWEhJ8dZCghnuLTxfnCO/z07KREC6YRaBe08tWY3ZV+5KBxaRyceswSmRKwwmvYTxH8d"
    "s8bOBXPh83lkgdjok/2OhfKOclOB27hvzjA+MCEwCQYFKw4DAhoFAAQU8/YAsG+e3C1peziHPES9G5h2m7IEFMQfutOXlly8RfLf/viWYVFs"
    "nT9aAgMBhqA=";

static weir_text key, chain;

static weir_key_store store_of(const char *base64, const char *password, const char *key_password)
{
    weir_key_store store = {.password = password, .key_password = key_password};
    ASSERT_OK(weir_base64_decode(weir_text_of(base64), &unit_arena, &store.content, &unit_err));
    return store;
}

static bool opens(weir_key_store store)
{
    return weir_key_store_identity(&store, &unit_arena, &key, &chain, &unit_err);
}

static bool trusts(weir_key_store store)
{
    return weir_key_store_authorities(&store, &unit_arena, &chain, &unit_err);
}

static weir_key_store pem_store(void)
{
    ASSERT_OK(opens(store_of(jks, "störe1", "key-pass")));
    return (weir_key_store){.content = weir_arena_printf(&unit_arena, "%s%s", chain.data, key.data)};
}

TEST(every_format_gives_the_same_identity)
{
    weir_key_store pem = pem_store();
    const char *expected_key = key.data;
    const char *expected_chain = chain.data;
    ck_assert(weir_text_contains(key, "-----BEGIN PRIVATE KEY-----"));
    weir_key_store one_line = {.content = weir_arena_copy(&unit_arena, pem.content)};
    for (char *end = NULL; (end = strchr(one_line.content.data, '\n'));)
        *end = ' ';
    weir_key_store others[] = {store_of(old_pkcs12, "changeit", NULL), pem, one_line};
    for (size_t i = 0; i < WEIR_COUNT(others); i++) {
        ASSERT_OK(opens(others[i]));
        ASSERT_TEXT(key, expected_key);
        ASSERT_TEXT(chain, expected_chain);
        ASSERT_OK(trusts(others[i]));
        ASSERT_TEXT(chain, expected_chain);
    }
}

TEST(each_wrong_password_is_named)
{
    ASSERT_FAILS(opens(store_of(jks, "store1", "key-pass")), WEIR_EDATA, "store's password");
    ASSERT_FAILS(opens(store_of(jks, "störe1", NULL)), WEIR_EDATA, "ssl.key.password");
    ASSERT_FAILS(opens(store_of(old_pkcs12, "other", NULL)), WEIR_EDATA, "store's password");
    ASSERT_FAILS(trusts(store_of(old_pkcs12, NULL, NULL)), WEIR_EDATA, "store's password");
    ASSERT_OK(trusts(store_of(jks, NULL, NULL)));
}

TEST(a_store_must_hold_what_is_asked_of_it)
{
    weir_key_store pem = pem_store();
    weir_key_store key_only = {.content = key};
    weir_key_store certificate_only = {.content = chain};
    weir_key_store two_keys = {.content = weir_arena_printf(&unit_arena, "%s%s", pem.content.data, key.data)};
    ASSERT_FAILS(opens(key_only), WEIR_EDATA, "no certificate for the private key");
    ASSERT_FAILS(trusts(key_only), WEIR_EDATA, "no certificate");
    ASSERT_FAILS(opens(certificate_only), WEIR_EDATA, "no private key");
    ASSERT_FAILS(opens(two_keys), WEIR_EDATA, "more than one");
    ASSERT_FAILS(trusts((weir_key_store){.content = WEIR_TEXT("")}), WEIR_EDATA, "not JKS, PKCS12 or PEM");
}

TEST(a_store_that_is_cut_short_is_refused_and_a_damaged_one_does_no_harm)
{
    weir_key_store stores[] = {store_of(jks, NULL, "key-pass"), store_of(old_pkcs12, "changeit", NULL), pem_store()};
    for (size_t round = 0; round < 600; round++) {
        weir_key_store store = stores[round % WEIR_COUNT(stores)];
        weir_key_store cut = store;
        cut.content.size = random_below(store.content.size - 30);
        ASSERT_FAILS(opens(cut), WEIR_EDATA, "");
        /* OpenSSL parses PKCS12, and each try at its password takes a tenth of a second. */
        if (store.password)
            continue;
        store.content = weir_arena_copy(&unit_arena, store.content);
        ((char *)store.content.data)[random_below(store.content.size)] = (char)random_bits();
        ck_assert(opens(store) || unit_err.code == WEIR_EDATA);
    }
}
