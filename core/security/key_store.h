/* Trust stores and key stores in JKS, PKCS12 or PEM, which are told apart by their content. What they hold comes out
 * as PEM, in memory. */
#ifndef WEIR_KEY_STORE_H
#define WEIR_KEY_STORE_H

#include "core/arena.h"

#define WEIR_MAX_STORE_SIZE (4 * WEIR_MIB)

typedef struct {
    weir_text content;
    const char *password;     /* or NULL */
    const char *key_password; /* NULL if it is the store's */
} weir_key_store;

/* The file of the operating system's authorities, which the bundled libraries know no path to. NULL if it has none. */
const char *weir_system_authorities(void);

/* Each result ends with a NUL. */
bool weir_key_store_authorities(const weir_key_store *store, weir_arena *arena, weir_text *certificates,
                                weir_error *err);
/* The store's one private key, unencrypted, and its certificate followed by those that issued it. */
bool weir_key_store_identity(const weir_key_store *store, weir_arena *arena, weir_text *key, weir_text *chain,
                             weir_error *err);

#endif
