#include "listener/connect/query_rows.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

enum { ROWS = 300, VALUES = 40 };

TEST(runs_that_are_cut_short_give_every_row_once_and_in_order)
{
    for (int round = 0; round < 50; round++) {
        int64_t cursors[ROWS];
        for (size_t i = 0; i < ROWS; i++)
            cursors[i] = random_between(0, VALUES);
        size_t given = 0;
        size_t last_index = 0;
        int64_t last_check = -1;
        for (bool more = true; more;) {
            weir_query_rows rows = {.room = 300 + random_below(3000)};
            for (size_t i = 0; i < ROWS; i++)
                if (cursors[i] > last_check)
                    ASSERT_OK(weir_query_rows_add(&rows, cursors[i], (weir_text){(char *)&i, sizeof i}, &unit_err));
            ASSERT_OK(weir_query_rows_settle(&rows, &unit_err));
            WEIR_EACH (row, rows.all) {
                size_t index = 0;
                memcpy(&index, row->bytes.data, sizeof index);
                ck_assert(cursors[index] == row->cursor);
                ck_assert(row->cursor > last_check || (row->cursor == last_check && index > last_index));
                last_check = row->cursor;
                last_index = index;
                given++;
            }
            more = rows.cut;
            weir_query_rows_free(&rows);
        }
        ck_assert_uint_eq(given, ROWS);
    }
}

TEST(too_many_rows_with_one_value_are_refused)
{
    weir_query_rows rows = {.room = 1000};
    bool ok = true;
    for (size_t i = 0; ok && i < ROWS; i++)
        ok = weir_query_rows_add(&rows, 5, WEIR_TEXT("row"), &unit_err);
    ASSERT_FAILS(ok, WEIR_EDATA, "whose streaming property is 5");
    weir_query_rows_free(&rows);
}
