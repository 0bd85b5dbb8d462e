#include "ptx/fast/fields.h"

#include "ptx/lanes.h"

SPECIALISED void move_field(const lk_fields *all, bool loads, unsigned bytes, unsigned fields,
                            size_t i, unsigned field)
{
    unsigned char *lane = all->lanes[field] + i * bytes,
                  *member = all->memory + (i * fields + field) * bytes;
    if (bytes == 4)
        *(uint32_t *)(loads ? lane : member) = *(const uint32_t *)(loads ? member : lane);
    else
        *(uint64_t *)(loads ? lane : member) = *(const uint64_t *)(loads ? member : lane);
}

SPECIALISED void move_fields(lk_fields all, bool loads, unsigned bytes, unsigned fields)
{
    LK_INDEPENDENT for (size_t i = 0; i < all.count; i++)
    {
        move_field(&all, loads, bytes, fields, i, 0);
        move_field(&all, loads, bytes, fields, i, 1);
        if (fields > 2)
            move_field(&all, loads, bytes, fields, i, 2);
        if (fields > 3)
            move_field(&all, loads, bytes, fields, i, 3);
    }
}

SPECIALISED void move_sized(const lk_fields *all, bool loads, unsigned bytes)
{
    if (all->fields == 2)
        move_fields(*all, loads, bytes, 2);
    else if (all->fields == 3)
        move_fields(*all, loads, bytes, 3);
    else
        move_fields(*all, loads, bytes, 4);
}

LK_WIDEST_VECTORS static void move_any(const lk_fields *all)
{
    if (all->loads && all->bytes == 4)
        move_sized(all, true, 4);
    else if (all->loads)
        move_sized(all, true, 8);
    else if (all->bytes == 4)
        move_sized(all, false, 4);
    else
        move_sized(all, false, 8);
}

void lk_move_fields(const lk_fields *all)
{
    move_any(all);
}
