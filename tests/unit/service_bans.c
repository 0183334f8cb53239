#include "service/bans.h"
#include "support.h"

#define KEY "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="
#define CLEAN "tallyho bans 1\n192.0.2.0/24\n2001:db8::/32\n" KEY "\n"
#define HEAD "\xef\xbb\xbftallyho bans 1\r\n\r\n # spam\r\n"
#define KEY_LINE " \"" KEY "\" # forks\r\n"
#define NETWORK_LINES "192.0.2.7/24\r2001:DB8::1/32"

static struct error error;

static struct target target_of(const char *text)
{
    struct target target;
    cr_assert(target_parse(text, &target, &error), "%s", error.text);
    return target;
}

// 1 or 0, or -1 if it does not parse.
static int lists(const char *text, const char *name)
{
    struct bans bans = {0};
    struct target target = target_of(name);
    int listed = bans_parse(&bans, text, &error) ? bans_have(&bans, &target) : -1;
    bans_free(&bans);
    return listed;
}

static const char *edit(const char *text, const char *name, bool banned)
{
    struct buffer out = {0};
    struct target target = target_of(name);
    bans_edit(text, &target, banned, &out);
    const char *edited = support_text(buffer_span(&out));
    buffer_free(&out);
    return edited;
}

Test(bans, a_file_edited_by_hand_reads_as_a_clean_one)
{
    const char *text = HEAD KEY_LINE NETWORK_LINES;
    cr_assert(lists(text, KEY) == 1 && lists(text, "192.0.2.0/24") == 1);
    cr_assert(lists(text, "2001:db8::/32") == 1 && lists(text, "192.0.2.0/25") == 0);
}

Test(bans, another_version_and_a_bad_line_are_errors)
{
    cr_assert_eq(lists("tallyho bans 2\n", KEY), -1);
    assert_contains(error.text, "line 1");
    cr_assert_eq(lists(CLEAN "\r\n192.0.2.0/33\n", KEY), -1);
    assert_contains(error.text, "line 6");
}

Test(bans, an_edit_leaves_every_other_line_and_comment)
{
    const char *text = HEAD KEY_LINE NETWORK_LINES;
    assert_text(edit(text, "::1", true), HEAD KEY_LINE NETWORK_LINES "\n::1/128\n");
    assert_text(edit(text, "192.0.2.0/24", true), text);
    assert_text(edit(HEAD KEY_LINE KEY_LINE NETWORK_LINES, KEY, false), HEAD NETWORK_LINES);
    assert_text(edit("# none yet", KEY, true), "# none yet\ntallyho bans 1\n" KEY "\n");
}

Test(bans, whatever_parses_takes_a_ban_and_an_unban)
{
    struct random random = {3};
    size_t parsed = 0;
    for (int round = 0; round < 2000; round++) {
        struct span changed = support_mutate(&random, BYTES(CLEAN));
        char text[1000];
        snprintf(text, sizeof text, "%.*s", (int)changed.size, changed.data);
        if (lists(text, KEY) < 0)
            continue;
        parsed++;
        cr_assert_eq(lists(edit(text, KEY, true), KEY), 1);
        cr_assert_eq(lists(edit(text, KEY, false), KEY), 0);
    }
    cr_assert_gt(parsed, 0);
}

Test(bans, a_ban_past_the_limit_is_refused_and_the_file_stays)
{
    struct buffer text = {0};
    buffer_printf(&text, "tallyho bans 1\n");
    for (int i = 0; i < MAX_BANNED_NETWORKS; i++)
        buffer_printf(&text, "2001:db8::%x\n", i);
    const char *path = support_file("bans", buffer_span(&text));
    struct bans bans = {0};
    struct target more = target_of("::1");
    bool was_listed;
    cr_assert_not(bans_change(&bans, support_path("."), &more, true, &was_listed, &error));
    assert_contains(error.text, "1000 networks");
    assert_bytes(support_read(path), buffer_span(&text));
    bans_free(&bans);
    buffer_free(&text);
}
