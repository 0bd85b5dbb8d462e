#include <lockstep/csv_writer.h>

#include <internal/convert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void start_field(lk_csv_writer *csv)
{
    if (csv->in_row)
        (void)fputc(',', csv->stream);
    csv->in_row = true;
}

void lk_csv_write_text(lk_csv_writer *csv, const char *text)
{
    start_field(csv);
    const char first = text[strspn(text, " ")];
    const bool formula = first && strchr("=+-@\t\r", first);
    /* Semicolons and tabs too, because some spreadsheets split on them. */
    const bool quoted = formula || strpbrk(text, ",;\t \"\r\n");
    (void)fputs(formula ? "\"'" : quoted ? "\"" : "", csv->stream);
    for (; *text; text++) {
        if (*text == '"')
            (void)fputc('"', csv->stream);
        (void)fputc(*text, csv->stream);
    }
    (void)fputs(quoted ? "\"" : "", csv->stream);
}

void lk_csv_write_number(lk_csv_writer *csv, double value)
{
    start_field(csv);
    char text[LK_REAL_TEXT];
    lk_format_real(text, value, false);
    (void)fputs(text, csv->stream);
}

void lk_csv_write_integer(lk_csv_writer *csv, int64_t value)
{
    start_field(csv);
    (void)fprintf(csv->stream, "%" PRId64, value);
}

void lk_csv_end_row(lk_csv_writer *csv)
{
    (void)fputc('\n', csv->stream);
    csv->in_row = false;
}
