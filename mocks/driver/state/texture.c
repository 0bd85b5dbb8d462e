#include "driver/state/texture.h"

#include "driver/state/report.h"

static lk_object_kind kind_of(uint64_t handle)
{
    return handle % 2 ? LK_TEXTURE : LK_SURFACE;
}

static uint64_t handle_of(const lk_object *object)
{
    return 2 * (uint64_t)object->number - (object->kind == LK_TEXTURE);
}

static lk_texture_object *object_at(uint64_t handle)
{
    return handle < lk_driver.textures.by_handle.count ? lk_driver.textures.by_handle.items[handle]
                                                       : NULL;
}

static bool was_made(uint64_t handle)
{
    return handle > 0 && (handle - 1) / 2 < lk_driver.objects.last_numbers[kind_of(handle)];
}

static void free_destroyed(void)
{
    while (lk_driver.textures.destroyed.count > 0) {
        lk_texture_object *each =
            lk_driver.textures.destroyed.items[--lk_driver.textures.destroyed.count];
        if (object_at(handle_of(&each->object)) == each)
            lk_driver.textures.by_handle.items[handle_of(&each->object)] = NULL;
        free(each);
    }
}

static void destroy(lk_object *object)
{
    ((lk_texture_object *)object)->last_operation = lk_driver.record.reserved;
    lk_object_retire(object);
    LK_PUSH(lk_driver.textures.destroyed, (void *)object);
    if (lk_driver.queue.length == 0)
        free_destroyed();
}

uint64_t lk_texture_create(lk_context *context, const lk_texture_request *request,
                           const lk_texture *texture)
{
    lk_texture_object *made = lk_object_create(texture->is_surface ? LK_SURFACE : LK_TEXTURE,
                                               sizeof *made, context, destroy);
    lk_object_hand_over(&made->object);
    made->request = *request;
    made->texture = *texture;
    made->texture.number = made->object.number;
    made->last_operation = UINT64_MAX;
    const uint64_t handle = handle_of(&made->object);
    while (lk_driver.textures.by_handle.count <= handle)
        LK_PUSH(lk_driver.textures.by_handle, NULL);
    lk_driver.textures.by_handle.items[handle] = made;
    return handle;
}

lk_texture_object *lk_texture_find(uint64_t handle, lk_object_kind kind)
{
    lk_texture_object *found = object_at(handle);
    if (kind_of(handle) != kind || !was_made(handle))
        return NULL;
    if (found && found->last_operation == UINT64_MAX)
        return found;
    lk_finding(lk_call.type == LK_CALL_RELEASE ? LK_FINDING_DOUBLE_FREE : LK_FINDING_USE_AFTER_FREE,
               lk_call.name, "%s was given an already destroyed %s", lk_call.name,
               lk_object_kind_names[kind]);
    return NULL;
}

const lk_texture *lk_texture_seen_by(uint64_t operation, uint64_t handle)
{
    static const lk_texture gone = {.destroyed = true};
    const lk_texture_object *found = object_at(handle);
    return found && operation <= found->last_operation ? &found->texture
           : was_made(handle)                          ? &gone
                                                       : NULL;
}
