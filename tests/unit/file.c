#include <errno.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/file.h"
#include "support.h"

static size_t files_in_folder(void)
{
    glob_t found = {0};
    size_t count = glob(support_path("*"), 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

Test(file, create_never_replaces_and_neither_leaves_litter)
{
    const char *path = support_path("file");
    struct error error;
    cr_assert(file_create(path, BYTES("one"), &error));
    assert_fails(file_create(path, BYTES("two"), &error), &error, "File exists");
    assert_bytes(support_read(path), BYTES("one"));
    cr_assert(file_replace(path, BYTES("3"), &error));
    assert_bytes(support_read(path), BYTES("3"));
    struct stat status;
    cr_assert(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    cr_assert_eq(files_in_folder(), 1);
    assert_fails(file_replace(support_path("no/file"), BYTES(""), &error), &error, "no/file");
}

Test(file, read_has_a_limit_and_names_the_cause)
{
    struct span content = support_random(&(struct random){1}, 20000);
    const char *path = support_file("file", content);
    struct buffer out = {0};
    struct error error;
    cr_assert(file_read(path, 20000, &out, &error));
    assert_bytes(buffer_span(&out), content);
    assert_fails(file_read(path, 19999, &out, &error), &error, "over 19999 bytes");
    assert_fails(file_read("/dev/zero", 100, &out, &error), &error, "over 100 bytes");
    assert_fails(file_read(support_path(""), 100, &out, &error), &error, "Is a directory");
    cr_assert(!file_read(support_path("absent"), 100, &out, &error) && errno == ENOENT);
    buffer_free(&out);
}

Test(file, text_may_be_utf16_but_not_binary)
{
    static const char *const same[] = {"61c3bc0a", "fffe 6100 fc00 0a00", "feff 0061 00fc 000a"};
    struct buffer out = {0};
    struct error error;
    for (size_t i = 0; i < COUNT(same); i++) {
        cr_assert(file_read_text(support_file("file", support_unhex(same[i])), 99, &out, &error));
        assert_text((char *)out.data, "aü\n");
        buffer_free(&out);
    }
    assert_fails(file_read_text(support_file("file", BYTES("a\0b")), 99, &out, &error), &error,
                 "not text");
    buffer_free(&out);
}

static const char *state_path(const char *folder)
{
    static char path[PATH_MAX];
    static struct error error;
    return file_in_state(folder, "key", path, &error) ? path : error.text;
}

Test(file, state_is_the_flags_else_systemds_else_the_users)
{
    unsetenv("HOME");
    unsetenv("XDG_STATE_HOME");
    setenv("STATE_DIRECTORY", "", true);
    assert_contains(state_path(NULL), "--state");
    setenv("HOME", support_path("home"), true);
    assert_text(state_path(NULL), support_path("home/.local/state/tallyho/key"));
    setenv("XDG_STATE_HOME", support_path("xdg"), true);
    assert_text(state_path(NULL), support_path("xdg/tallyho/key"));
    setenv("STATE_DIRECTORY", support_path("systemd"), true);
    assert_text(state_path(NULL), support_path("systemd/key"));
    assert_text(state_path(support_path("a/b")), support_path("a/b/key"));
    support_file("a/b/key", BYTES(""));
    assert_contains(state_path(support_path("a/b/key/c")), "cannot make");
    assert_contains(state_path("~/state"), "whole path");
}
