#include <lockstep/input.h>

#include "line_reader.h"

lk_status lk_input_read(const char *path, size_t limit, lk_text *text, lk_error *err)
{
    lk_line_reader reader;
    lk_status status = lk_line_reader_open(&reader, path, err);
    if (status == LK_OK)
        status = lk_line_reader_rest(&reader, limit, text, err);
    lk_line_reader_close(&reader);
    if (status != LK_OK)
        lk_text_free(text);
    return status;
}
