/* Random inputs for property tests. Every case draws the same sequence on every run, unless the environment variable
 * WEIR_TEST_SEED chooses another. What is returned lives in unit_arena. */
#ifndef WEIR_UNIT_RANDOM_H
#define WEIR_UNIT_RANDOM_H

#include "core/value.h"

uint64_t random_bits(void);
size_t random_below(size_t limit);
/* Both ends are included. */
int64_t random_between(int64_t lowest, int64_t highest);
/* Small magnitudes are as likely as large ones. */
int64_t random_integer(void);
/* Any bit pattern, NaN and the infinities among them. */
double random_float(void);
weir_text random_bytes(size_t longest);
weir_text random_utf8(size_t most_code_points);

/* Takes a kind from WEIR_NULL to WEIR_LOCAL_DATE_TIME. A named zone is one of zones.h. */
weir_value random_scalar(weir_kind kind);
/* What a property can hold. */
weir_value random_storable(void);
/* Lists and maps at most `depth` deep, of scalars whose kind is `last_kind` or an earlier one. */
weir_value random_tree(int depth, weir_kind last_kind);

#endif
