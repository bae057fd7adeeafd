/* What the readers of the three formats of a store share. */
#ifndef WEIR_STORE_FORMATS_H
#define WEIR_STORE_FORMATS_H

#include "core/security/key_store.h"

#include <openssl/x509.h>

typedef struct {
    weir_key_store store; /* with the key's password filled in, and never NULL */
    bool wants_key;       /* if not, keys are passed over and need no password */
    weir_arena scratch;
    STACK_OF(X509) * certificates;
    EVP_PKEY *key;
    weir_error *err;
} weir_store_reading;

bool weir_store_read_jks(weir_store_reading *in);
bool weir_store_read_pkcs12(weir_store_reading *in);
bool weir_store_read_pem(weir_store_reading *in);

/* Both take over what they are given. NULL stands for one that could not be read. */
bool weir_store_add_certificate(weir_store_reading *in, X509 *certificate);
bool weir_store_add_key(weir_store_reading *in, EVP_PKEY *key);

#define WEIR_STORE_DAMAGED "the store is cut short or damaged"
#define WEIR_STORE_LOCKED "the store's password is missing or wrong"

#endif
