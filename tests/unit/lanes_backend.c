#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdlib.h>

#include "crypto/lanes/lanes.h"

Test(lanes_backend, the_fastest_is_the_default)
{
    setenv("TALLYHO_BACKEND", "", 1);
    cr_assert_str_eq(lanes_backend_name(), lanes_backend_at(0));
    cr_assert(!lanes_backend_force("quantum"));
    cr_assert_str_eq(lanes_backend_name(), lanes_backend_at(0));
}

Test(lanes_backend, the_environment_names_another)
{
    setenv("TALLYHO_BACKEND", "Portable", 1);
    cr_assert_str_eq(lanes_backend_name(), "portable");
}

Test(lanes_backend, an_unknown_name_ends_the_process, .init = cr_redirect_stderr, .exit_code = 2)
{
    setenv("TALLYHO_BACKEND", "quantum", 1);
    lanes_backend_name();
}
