#pragma once

#include <lockstep/mock.h>

/* The lines of a record's operations, with the buffers, streams, events and graphs that they name
 * numbered from 1, each kind in its former order. The other fields of the operations are zero. */
lk_mock_record lk_renumbered(const lk_mock_record *record);
void lk_renumbered_free(const lk_mock_record *renumbered);
