/* Runs the cases that have registered themselves, a suite for each file. */
#include "tests/unit/unit.h"
#include "tests/unit/zones.h"

#include <stdlib.h>

/* Far above any case's need, even under the sanitizers on a busy machine: it is there to end a hang. */
enum { TIMEOUT_SECONDS = 120 };

static weir_arena arena;
static WEIR_VECTOR(const TTest *) tests;

void unit_register(const TTest *test)
{
    if (!WEIR_PUSH(&arena, tests, test))
        abort();
}

static TCase *add_suite(SRunner *runner, const char *file)
{
    weir_text module = weir_text_of(basename(file));
    weir_text_take_prefix(&module, "test_");
    weir_text_take_suffix(&module, ".c");
    const char *name = weir_arena_copy(&arena, module).data;
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(cases, zones_install, unit_release);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, cases);
    srunner_add_suite(runner, suite);
    return cases;
}

int main(void)
{
    SRunner *runner = srunner_create(NULL);
    TCase *cases = NULL;
    const char *file = "";
    WEIR_EACH (test, tests) {
        if (strcmp((*test)->file, file) != 0) {
            file = (*test)->file;
            cases = add_suite(runner, file);
        }
        tcase_add_test(cases, *test);
    }
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    weir_arena_free(&arena);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
