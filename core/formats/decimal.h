/* Decimals, which Neo4j lacks, as text that keeps every digit: "18.40", in the form of Java's BigDecimal. */
#ifndef WEIR_DECIMAL_H
#define WEIR_DECIMAL_H

#include "core/value.h"

/* Converts in place: the big-endian two's complement of the unscaled number, its Base64, or the number itself. */
bool weir_decimal_convert(weir_value *value, int32_t scale, weir_arena *arena, weir_error *err);

#endif
