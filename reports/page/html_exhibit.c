/* Text, numbers and figures in the HTML report. */
#include "html.h"

#include <math.h>
#include <string.h>

void lk_html(lk_text *page, const char *markup, ...)
{
    va_list args;
    va_start(args, markup);
    for (const char *hole; (hole = strstr(markup, "%s")) != NULL; markup = hole + 2) {
        lk_text_append(page, markup, (size_t)(hole - markup));
        lk_text_markup(page, va_arg(args, const char *));
    }
    va_end(args);
    lk_text_append(page, markup, strlen(markup));
}

void lk_html_number(lk_text *page, double value)
{
    if (fabs(value) >= 1e12 || (value != floor(value) && fabs(value) < 1e4)) {
        lk_text_printf(page, "%.4g", value);
        return;
    }
    char digits[16];
    const int count = snprintf(digits, sizeof digits, "%.0f", fabs(value));
    if (value < 0)
        lk_html(page, "-");
    for (int i = 0; i < count; i++)
        lk_text_printf(page, "%s%c", i && count > 4 && (count - i) % 3 == 0 ? "," : "", digits[i]);
}

static void put_picture(lk_text *page, const json_t *picture)
{
    lk_html(page, "<img alt=\"%s\" src=\"data:image/png;base64,%s\">",
            lk_json_text(picture, "title"), lk_json_text(picture, "png"));
}

void lk_html_exhibit(lk_text *page, const json_t *exhibit)
{
    static const struct {
        const char *kind;
        void (*put)(lk_text *page, const json_t *exhibit);
    } kinds[] = {{"table", lk_html_table},
                 {"picture", put_picture},
                 {"series", lk_html_series},
                 {"timeline", lk_html_timeline}};

    const char *kind = lk_json_text(exhibit, "kind");
    lk_html(page, "<figure class=\"of-%s\"><figcaption>%s <small>%s</small></figcaption>", kind,
            lk_json_text(exhibit, "title"), lk_json_text(exhibit, "source"));
    size_t known = 0;
    while (known < LK_COUNT(kinds) && strcmp(kinds[known].kind, kind) != 0)
        known++;
    if (known < LK_COUNT(kinds))
        kinds[known].put(page, exhibit);
    else
        lk_html(page, "<p class=\"note\">This Lockstep cannot draw a '%s'.</p>", kind);
    if (*lk_json_text(exhibit, "caption"))
        lk_html(page, "<p class=\"note\">%s</p>", lk_json_text(exhibit, "caption"));
    lk_html(page, "</figure>\n");
}
