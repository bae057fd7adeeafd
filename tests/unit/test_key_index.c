#include "listener/key_index.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

TEST(it_finds_the_first_change_after_any_transaction)
{
    enum { CHANGES = 600 };
    static const int64_t nodes[] = {0, 1, 1, 1, 1, 77, 30000000};
    int64_t changed[CHANGES];
    weir_key_index index = {.directory = unit_path(".")};
    for (int64_t transaction = 1; transaction < CHANGES; transaction++) {
        changed[transaction] = nodes[random_below(WEIR_COUNT(nodes))];
        ASSERT_OK(weir_key_index_add(&index, changed[transaction], transaction,
                                     (weir_text){(const char *)&transaction, sizeof transaction}, &unit_err));
    }
    for (int i = 0; i < 3000; i++) {
        int64_t node = nodes[random_below(WEIR_COUNT(nodes))] + (random_below(20) == 0 ? 2 : 0);
        int64_t after = random_between(0, CHANGES);
        int64_t first = after + 1;
        while (first < CHANGES && changed[first] != node)
            first++;
        ASSERT_OK(weir_key_index_find(&index, node, after, &unit_out, &unit_err));
        weir_reader found = weir_buffer_reader(&unit_out);
        ck_assert_int_eq(weir_get_i64(&found), first < CHANGES ? first : 0);
    }
    weir_key_index_clear(&index);
}
