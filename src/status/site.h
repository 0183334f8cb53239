// The status page and its JSON. It changes nothing, and all that it says is public.
#pragma once

#include "base/http.h"
#include "status/summary.h"

enum { SITE_DEFAULT_PAGE = 100, SITE_MAX_PAGE = 1000, SITE_MAX_SEARCH = 400 };

struct status_site;
struct status_site *site_new(struct relay *relay, struct summary *summary);
void site_free(struct status_site *site);
// Its context is the site. For any thread.
http_handler site_answer;
