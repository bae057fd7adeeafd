/* What every unit test file includes: test cases that register themselves, and the checks they share. */
#ifndef WEIR_UNIT_H
#define WEIR_UNIT_H

#include "core/buffer.h"
#include "core/value.h"

#include <check.h>

/* Defines a case, in the suite named after its file: test_wire.c holds the suite "wire". */
#define TEST(name)                                                                                                     \
    static void name##_body(void);                                                                                     \
    START_TEST(name)                                                                                                   \
    {                                                                                                                  \
        name##_body();                                                                                                 \
    }                                                                                                                  \
    END_TEST                                                                                                           \
    __attribute__((constructor)) static void name##_register(void)                                                     \
    {                                                                                                                  \
        unit_register(name);                                                                                           \
    }                                                                                                                  \
    static void name##_body(void)

void unit_register(const TTest *test);

/* Each case runs in a process of its own, and finds these empty. They are released after it. */
extern weir_arena unit_arena;
extern weir_buffer unit_out;
extern weir_error unit_err;

void unit_release(void);

/* A NUL-terminated copy. */
const char *unit_string(weir_text text);
/* The value of a JSON document that must be valid, and the JSON of a value. */
weir_value unit_parse(const char *json);
const char *unit_json(weir_value value);
/* A path in a folder that is the case's own, and is removed after it. */
const char *unit_path(const char *name);

#define ASSERT_OK(call) ck_assert_msg(call, "%s failed: %s", #call, unit_err.message)
#define ASSERT_TEXT(text, expected) ck_assert_str_eq(unit_string(text), expected)
#define ASSERT_IDENTICAL(a, b)                                                                                         \
    ck_assert_msg(weir_value_identical(&(a), &(b)), "%.900s is not %.900s", unit_json(a), unit_json(b))
#define ASSERT_FAILS(call, expected_code, fragment)                                                                    \
    (ck_assert_msg(!(call), "%s succeeded", #call),                                                                    \
     ck_assert_msg(unit_err.code == (expected_code) && strstr(unit_err.message, fragment), "%s gave code %d: %s",      \
                   #call, (int)unit_err.code, unit_err.message))

#endif
