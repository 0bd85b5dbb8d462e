#include "libraries/common/handle.h"

#include <internal/list.h>
#include <stdio.h>

enum { FIRST_HANDLE = 0x4c000000 };

typedef struct {
    const lk_handle_kind *kind;
    void *object; /* NULL once destroyed */
    void *token;  /* by which the driver knows it */
} slot;

static slot *slots;
static size_t slot_count;

void *lk_handle_add(const lk_handle_kind *kind, void **handle)
{
    void *object = calloc(1, kind->bytes);
    slot *added = object ? LK_APPEND(slots, slot_count) : NULL;
    if (!added) {
        free(object);
        return NULL;
    }
    *added = (slot){kind, object, kind->holds_device ? lockstep_mock_own(kind->name) : NULL};
    *handle = (void *)(FIRST_HANDLE + slot_count - 1);
    return object;
}

static slot *find_slot(const lk_entry *caller, const lk_handle_kind *kind, const void *handle)
{
    const size_t index = (uintptr_t)handle - FIRST_HANDLE;
    if (index >= slot_count || slots[index].kind != kind)
        return NULL;
    if (slots[index].object)
        return &slots[index];
    char message[256];
    (void)snprintf(message, sizeof message, "%s was given a %s that had been destroyed",
                   caller->name, kind->name);
    lockstep_mock_finding(caller->class == LK_CALL_RELEASE ? LK_FINDING_DOUBLE_FREE
                                                           : LK_FINDING_USE_AFTER_FREE,
                          message, message);
    return NULL;
}

void *lk_handle_find(const lk_entry *caller, const lk_handle_kind *kind, const void *handle)
{
    const slot *found = find_slot(caller, kind, handle);
    return found ? found->object : NULL;
}

bool lk_handle_remove(const lk_entry *caller, const lk_handle_kind *kind, const void *handle)
{
    slot *found = find_slot(caller, kind, handle);
    if (!found)
        return false;
    if (found->token)
        lockstep_mock_disown(found->token);
    if (kind->release)
        kind->release(found->object);
    free(found->object);
    found->object = NULL;
    return true;
}
