/* Text and numbers in the HTML report. */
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
