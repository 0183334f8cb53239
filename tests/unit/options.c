#include "base/options.h"
#include "support.h"

static struct settings {
    bool quiet;
    char *name, *config;
    uint64_t max_count;
    struct endpoint listen;
    OPTION_LIST(char *) tags;
    OPTION_LIST(struct network) from;
} settings;
static struct option_words words;
static struct error error;

#define AT(field) offsetof(struct settings, field)
static const struct option_spec SPECS[] = {
    {"quiet", NULL, "say less", option_switch, AT(quiet)},
    {"name", "TEXT", "a name", option_text, AT(name)},
    {"config", "FILE", "a file", option_config, AT(config)},
    {"max-count", "N", "a count", option_number, AT(max_count), .least = 1, .most = 100},
    {"listen", "HOST:PORT", "a place", option_endpoint, AT(listen), .least = 80},
    {"tag", "TEXT", "a tag", option_text, AT(tags), sizeof(char *)},
    {"from", "CIDR", "a network", option_network, AT(from), sizeof(struct network)},
};
static const struct options OPTIONS = {"try", "[WORD]", "Tries.", SPECS, COUNT(SPECS), 0, 2};

static void reset(void)
{
    options_free(&OPTIONS, &settings);
    settings = (struct settings){.max_count = 7};
}

static enum options_result parse_all(const char *const *arguments)
{
    int count = 0;
    while (arguments[count])
        count++;
    reset();
    return options_parse(&OPTIONS, count, (char *const *)arguments, &settings, &words, &error);
}

#define parse(...) (parse_all((const char *[]){"try", __VA_ARGS__, NULL}) == OPTIONS_PARSED)

static bool parse_ini(const char *text)
{
    reset();
    return options_parse_ini(&OPTIONS, text, 0, &settings, &error);
}

Test(options, flags_and_words_mix_in_any_order)
{
    cr_assert(parse("one", "--name", "-3m", "--tag=a", "--quiet", "--tag", " 'b' ", "--listen",
                    "host", "--from", "10.0.0.0/8", "--max-count", "", "--", "--two"));
    assert_text(settings.name, "-3m");
    assert_text(settings.tags.items[1], "b");
    assert_text(endpoint_text(&settings.listen).text, "host:80");
    assert_text(network_text(settings.from.items).text, "10.0.0.0/8");
    assert_text(words.items[1], "--two");
    cr_assert(settings.quiet && settings.tags.count == 2 && words.count == 2);
    cr_assert_eq(settings.max_count, 7, "an empty value leaves the default");
}

Test(options, a_wrong_flag_is_named)
{
    assert_fails(parse("--nope"), &error, "unknown flag --nope");
    assert_fails(parse("-name"), &error, "two dashes");
    assert_fails(parse("--name"), &error, "--name needs a value");
    assert_fails(parse("--name", "--quiet"), &error, "--name needs a value");
    assert_fails(parse("--quiet=no"), &error, "--quiet takes no value");
    assert_fails(parse("--max-count", "101"), &error, "--max-count: '101'");
    assert_fails(parse("a", "b", "c"), &error, "unexpected 'c'");
    assert_fails(parse("--config", "a", "--config", "b"), &error, "only one");
    assert_fails(parse("--config", support_path("absent")), &error, "absent: No such file");
    cr_assert(parse("--name=--quiet"));
}

Test(options, help_lists_each_flag)
{
    cr_assert_eq(parse_all((const char *[]){"try", "--quiet", "--help", NULL}), OPTIONS_HELP);
    char help[1000] = {0};
    FILE *out = fmemopen(help, sizeof help - 1, "w");
    options_print_help(&OPTIONS, out);
    fclose(out);
    assert_contains(help, "Usage: tallyho try [FLAGS] [WORD]\n\nTries.\n");
    assert_contains(help, "  --tag TEXT...  ");
}

Test(options, flags_win_over_the_file)
{
    const char *path = support_file("ini", BYTES("name = file\ntag = a\ntag = b\nquiet = On\n"));
    cr_assert(parse("--config", path, "--tag", "c"), "%s", error.text);
    assert_text(settings.name, "file");
    assert_text(settings.tags.items[0], "c");
    cr_assert(settings.tags.count == 1 && settings.quiet);
    assert_fails(parse("--config", support_file("ini", BYTES("\nx = 1"))), &error, "ini, line 2");
}

Test(options, a_file_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        "name = a b\nmax-count = 5\n",
        "\xef\xbb\xbfname=a b\r\nmax-count=5",
        "name = a b\rmax-count = 5\r",
        "\xef\xbb\xbf# it's a comment\n[Try]\n  name = \"a b\"\n\n\tmax_count\t=\t'5'  \n",
        "; note\nNAME: a b # it's a comment\n--max-count = 5 ; \"another\"\nlisten =\n",
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        cr_assert(parse_ini(files[i]), "file %zu: %s", i, error.text);
        assert_text(settings.name, "a b");
        cr_assert_eq(settings.max_count, 5);
    }
}

Test(options, comment_marks_within_a_value_are_kept)
{
    cr_assert(parse_ini("name = \"a #1 ;2\" # note\ntag = a#b;c\ntag = Jo's # Jo's tag"));
    assert_text(settings.name, "a #1 ;2");
    assert_text(settings.tags.items[0], "a#b;c");
    assert_text(settings.tags.items[1], "Jo's");
}

Test(options, an_error_in_a_file_names_its_line)
{
    static const char *const cases[][2] = {
        {"# note\r\n\r\nnmae = a\r\n", "line 3: unknown name 'nmae'"},
        {"name = a\nname = b", "line 2: name is set twice"},
        {"\nquiet\nnmae = a", "line 2: expected `name = value`"},
        {"quiet = maybe", "line 1: quiet: 'maybe'"},
        {"[other]\nname = a", "line 2: it stands under [other]"},
        {"[try\n", "line 1: expected"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(parse_ini(cases[i][0]), &error, cases[i][1]);
}

Test(options, a_long_line_is_whole_or_refused)
{
    static char text[9000];
    for (int length = 8180; length < 8200; length++) {
        snprintf(text, sizeof text, "name=%0*d\ntag=a", length - 5, 1);
        if (length < 8192)
            cr_assert(parse_ini(text) && strlen(settings.name) == (size_t)length - 5 &&
                          settings.tags.count == 1,
                      "%d", length);
        else
            assert_fails(parse_ini(text), &error, "line 1: it is over 8191 bytes");
    }
}

Test(options, a_flag_repeats_up_to_the_limit)
{
    struct buffer text = {0};
    for (int i = 0; i <= OPTIONS_MAX_REPEATS; i++)
        buffer_printf(&text, "tag=a\n");
    assert_fails(parse_ini((char *)text.data), &error, "line 100001: tag: given more than");
    buffer_free(&text);
}

Test(options, a_damaged_file_is_read_within_bounds_or_refused_by_line)
{
    struct random random = {1};
    struct span sample = BYTES("[try]\nname = \"a\" # b\nmax-count = 50\nfrom = ::1/64\ntag = c\n");
    for (int i = 0; i < 3000; i++) {
        if (parse_ini(support_text(support_mutate(&random, sample))))
            cr_assert(settings.max_count >= 1 && settings.max_count <= 100);
        else
            assert_contains(error.text, "line ");
    }
}
