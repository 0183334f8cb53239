#include "base/list.h"
#include "support.h"

Test(reader, stays_truncated_once_it_has_run_out)
{
    struct reader reader = {support_unhex("010203")};
    cr_assert(reader_be(&reader, 2) == 0x0102 && !reader.truncated);
    cr_assert(reader_be(&reader, 2) == 0 && reader.truncated);
    cr_assert_null(reader_bytes(&reader, 1));
}

Test(buffer, keeps_its_bytes_as_it_grows_and_shrinks)
{
    struct buffer buffer = {0};
    buffer_put_be(&buffer, 6, 0xffff010203040506);
    assert_bytes(buffer_span(&buffer), support_unhex("010203040506"));
    for (int width = 1; width < 300; width++) {
        size_t before = buffer.size;
        buffer_printf(&buffer, "%*d", width, 7);
        cr_assert_eq(buffer.size, before + (size_t)width);
        assert_text((char *)buffer.data + buffer.size - 1, "7");
    }
    buffer_drop_front(&buffer, 5);
    assert_bytes((struct span){buffer.data, 4}, BYTES("\6"
                                                      "7 7"));
    buffer_free(&buffer);
    cr_assert_eq(buffer.size, 0);
}

struct item {
    char name;
    struct link link;
};

Test(list, keeps_order_through_moves_and_removal_in_a_loop)
{
    struct item items[] = {{'a'}, {'b'}, {'c'}, {'d'}};
    struct list list = {0};
    for (size_t i = 0; i < 2 * COUNT(items); i++)
        list_append(&list, &items[i % COUNT(items)].link);
    list_move_to_end(&list, &items[0].link);
    list_remove(&list, &items[2].link);
    list_remove(&list, &items[2].link);
    cr_assert_eq(list.count, 3);
    char order[5] = {0}, *end = order;
    list_for_each (item, &list, struct item, link) {
        *end++ = item->name;
        list_remove(&list, &item->link);
    }
    assert_text(order, "bda");
    cr_assert(!list.first && !list.last && !list.count);
}
