#include <jansson.h>

#include "base/text.h"
#include "support.h"

Test(text, trim_removes_what_editors_and_shells_leave)
{
    static const char *const cases[][2] = {
        {"\xef\xbb\xbf a b\r\n", "a b"},
        {" \" 'a' \"\t", "a"},
        {"\xc2\xa0z\xc2\xa0", "z"},
        {"\"a'", "\"a'"},
        {"\"", "\""},
        {"\"\"", ""},
        {"voil\xc3\xa0", "voil\xc3\xa0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_text(support_text(text_trim(span_of_text(cases[i][0]))), cases[i][1]);
}

Test(text, numbers_are_whole_decimal_and_in_range)
{
    uint64_t number;
    struct error error;
    cr_assert(text_to_number("262_144", 0, UINT64_MAX, &number, &error) && number == 262144);
    cr_assert(text_to_number("010", 10, 10, &number, &error));
    cr_assert(text_to_number("18446744073709551615", 0, UINT64_MAX, &number, &error));
    static const char *const bad[] = {"",    "-1",  "1.5", "1,000", "0x10",
                                      "1e3", "1 2", "5k",  "_1",    "18446744073709551616"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_fails(text_to_number(bad[i], 0, UINT64_MAX, &number, &error), &error, bad[i]);
    assert_fails(text_to_number("4", 5, 9, &number, &error), &error, "from 5 to 9");
    assert_fails(text_to_number("10", 5, 9, &number, &error), &error, "from 5 to 9");
}

static const char *printable(struct span text)
{
    struct buffer out = {0};
    text_put_printable(&out, text);
    const char *result = support_text(span_of_text((char *)out.data));
    buffer_free(&out);
    return result;
}

Test(text, printable_keeps_letters_and_escapes_the_rest)
{
    static const char *const cases[][2] = {
        {"5ac3bc e69db1 f09f9ba9", "Zü東🛩"},
        {"", ""},
        {"61 00 0a 1b 7f", "a\\x00\\x0a\\x1b\\x7f"},
        {"c29b", "\\xc2\\x9b"},               // a one-character escape sequence
        {"e280ae", "\\xe2\\x80\\xae"},        // right-to-left override
        {"e280a8", "\\xe2\\x80\\xa8"},        // line separator
        {"c0af", "\\xc0\\xaf"},               // overlong
        {"eda080", "\\xed\\xa0\\x80"},        // surrogate
        {"f4908080", "\\xf4\\x90\\x80\\x80"}, // past Unicode
        {"ff e69d", "\\xff\\xe6\\x9d"},       // cut short
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_text(printable(support_unhex(cases[i][0])), cases[i][1]);
}

Test(text, printable_is_always_valid_utf8_on_one_line)
{
    struct random random = {1};
    for (int i = 0; i < 3000; i++) {
        const char *text =
            printable(support_mutate(&random, BYTES("Zü東\n🛩\x1b[0mü東🛩")));
        json_t *string = json_string(text);
        cr_assert(string && !strpbrk(text, "\n\r\x1b\x7f"), "%s", text);
        json_decref(string);
        assert_text(printable(span_of_text(text)), text);
    }
}
