#include "service/bans.h"
#include "support.h"

#define KEY "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="
#define CLEAN "tallyho bans 1\n192.0.2.0/24\n2001:db8::/32\n" KEY "\n"

static struct error error;

// NULL if it does not parse.
static const char *reprint(const char *text)
{
    struct bans bans = {0};
    struct buffer out = {0};
    bool parsed = bans_parse(&bans, text, &error);
    bans_print(&bans, &out);
    const char *printed = (char *)support_copy((struct span){out.data, out.size + 1}).data;
    bans_free(&bans);
    buffer_free(&out);
    return parsed ? printed : NULL;
}

Test(bans, a_file_edited_by_hand_reads_as_a_clean_one)
{
    cr_assert_str_eq(reprint("\xef\xbb\xbftallyho bans 1\r\n\r\n # spam\r\n \"" KEY "\" # forks\r\n"
                             "192.0.2.7/24\r2001:DB8::1/32"),
                     CLEAN);
}

Test(bans, another_version_and_a_bad_line_are_errors)
{
    cr_assert_null(reprint("tallyho bans 2\n"));
    assert_contains(error.text, "line 1");
    cr_assert_null(reprint(CLEAN "\r\n192.0.2.0/33\n"));
    assert_contains(error.text, "line 6");
}

Test(bans, whatever_parses_prints_as_something_that_parses_the_same)
{
    struct random random = {3};
    size_t parsed = 0;
    for (int round = 0; round < 2000; round++) {
        struct span changed = support_mutate(&random, BYTES(CLEAN));
        char text[1000];
        snprintf(text, sizeof text, "%.*s", (int)changed.size, changed.data);
        const char *printed = reprint(text);
        if (printed && ++parsed)
            cr_assert_str_eq(reprint(printed), printed);
    }
    cr_assert_gt(parsed, 0);
}

Test(bans, networks_are_added_once_removed_and_limited)
{
    struct bans bans = {0};
    struct target target = {.network.bits = 128};
    for (int i = 0; i < 2 * MAX_BANNED_NETWORKS; i++) {
        store_be(target.network.first.bytes, 4, i / 2);
        cr_assert(bans_add(&bans, &target, &error));
    }
    struct target more = {.network.bits = 64};
    cr_assert_not(bans_add(&bans, &more, &error));
    assert_contains(error.text, "1000 networks");
    cr_assert(bans_remove(&bans, &target) && !bans_have(&bans, &target));
    cr_assert(bans_add(&bans, &more, &error) && bans_have(&bans, &more));
    bans_free(&bans);
}
