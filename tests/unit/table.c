#include "base/table.h"
#include "support.h"

struct item {
    bool present;
    uint16_t key;
    struct table_entry entry;
};

Test(table, agrees_with_an_array_through_growth_and_removal)
{
    static struct item items[3000];
    struct random random = {1};
    struct table table;
    table_init(&table, struct item, entry, key);
    cr_assert_null(table_next(&table, NULL));
    size_t count = 0, wrong = 0;
    for (int step = 0; step < 20000; step++) {
        uint16_t key = (uint16_t)random_below(&random, COUNT(items));
        struct item *item = &items[key];
        wrong += table_find(&table, &key) != (item->present ? item : NULL);
        item->key = key;
        (item->present ? table_remove : table_insert)(&table, item);
        item->present = !item->present;
        count += item->present ? 1 : -1;
    }
    cr_assert_eq(wrong, 0);
    cr_assert_eq(table.count, count);
    cr_assert_geq(table.bucket_count, count);

    for (struct item *item = NULL; (item = table_next(&table, item)); count--) {
        wrong += !item->present;
        item->present = false;
    }
    cr_assert(wrong == 0 && count == 0, "the walk meets each item once");
    table_free(&table);
}

Test(table, each_table_has_its_own_hash)
{
    struct item items[2] = {0};
    for (int i = 0; i < 2; i++) {
        struct table table;
        table_init(&table, struct item, entry, key);
        table_insert(&table, &items[i]);
        table_free(&table);
    }
    cr_assert_neq(items[0].entry.hash, items[1].entry.hash);
}
