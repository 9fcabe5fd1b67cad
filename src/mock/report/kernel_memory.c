#include "kernel_memory.h"

#include "mock/kernel/heap.h"

/* Keeps the variable that starts last, of those that start at or before the address. */
static void consider(mock_pending_report *pending, const ptx_variable *variable, uint64_t start,
                     uint64_t size, uint64_t address) {
    if (start > address || (pending->variable && start <= pending->memory.allocation))
        return;
    pending->variable = variable->name;
    pending->space = variable->space;
    pending->memory.allocation = start;
    pending->memory.allocation_bytes = size;
}

static void find_shared(mock_pending_report *pending, const mock_launch *launch, uint64_t address) {
    const mock_image *image = launch->function->module->image;
    const ptx_kernel *kernel = mock_image_kernel(image, launch->function->symbol);
    for (uint32_t i = 0; kernel && i < kernel->shared_count; i++) {
        const ptx_variable *variable = &image->program->variables[kernel->shared_variables[i]];
        consider(pending, variable, kernel->shared_offsets[i],
                 variable->is_dynamic_shared ? launch->shape.shared_bytes : variable->size, address);
    }
}

static void find_parameter(mock_pending_report *pending, const mock_function *function, uint64_t address) {
    const ptx_program *program = function->module->image->program;
    const ptx_function *kernel = &program->functions[function->symbol->in_program];
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const ptx_variable *variable = &program->variables[kernel->parameters[i].index];
        consider(pending, variable, variable->offset, variable->size, address);
    }
}

static void find_in_module(mock_pending_report *pending, const mock_module *module, const mock_region *region,
                           uint64_t address) {
    const mock_image *image = module->image;
    for (size_t i = 0; i < module->address_count; i++) {
        const mock_symbol *symbol = image->symbols[i];
        if (!symbol->is_kernel && symbol->in_program != PTX_NO_INDEX &&
            module->addresses[i] - region->start < region->size)
            consider(pending, &image->program->variables[symbol->in_program], module->addresses[i],
                     symbol->size, address);
    }
}

/* A negative index misses its allocation at the front, where an allocation is aligned to more than its size.
 */
static const mock_region *region_meant_by(uint64_t address) {
    enum { FURTHEST = 1 << 20 };
    const mock_region *before = mock_region_at(address);
    if (before)
        return before;
    before = mock_region_nearest(address);
    for (uint64_t alignment = DEVICE_ALIGNMENT; alignment <= FURTHEST; alignment *= 2) {
        const mock_region *after = mock_region_outer((address | (alignment - 1)) + 1);
        uint64_t limit = before ? address - (before->start + before->size) : UINT64_MAX;
        if (after && after->start - address <= MIN(limit, MAX(after->size, (size_t)DEVICE_ALIGNMENT)))
            return after;
    }
    return before;
}

static void find_on_device(mock_pending_report *pending, const mock_module *module, uint64_t address) {
    const mock_heap *heap = module->object.context->heap;
    if (mock_heap_holds(heap, address)) {
        mock_heap_block block = mock_heap_nearest(heap, address);
        pending->memory.allocation = block.start;
        pending->memory.allocation_bytes = block.size;
        return;
    }
    const mock_region *region = region_meant_by(address);
    if (!region)
        return;
    if (region->kind == REGION_GLOBAL || region->is_variable)
        find_in_module(pending, module, region, MAX(address, (uint64_t)region->start));
    if (pending->variable)
        return;
    pending->memory.allocation = region->start;
    pending->memory.allocation_bytes = region->size;
    if (pending->site_count < SITE_LIMIT)
        pending->sites[pending->site_count++] = mock_call_site_of(ACTION_ALLOCATE, &region->object.origin, 0);
}

void mock_report_kernel_memory(mock_pending_report *pending, const mock_launch *launch, ptx_space space,
                               uint64_t address, uint64_t bytes) {
    if (space == PTX_SPACE_SHARED)
        find_shared(pending, launch, address);
    else if (space == PTX_SPACE_PARAM)
        find_parameter(pending, launch->function, address);
    else if (space != PTX_SPACE_LOCAL)
        find_on_device(pending, launch->function->module, address);
    if (!pending->variable && !pending->memory.allocation)
        return;
    pending->memory.offset = address - pending->memory.allocation;
    pending->memory.bytes = bytes;
}
