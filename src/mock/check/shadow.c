/* An interval tree, balanced as a treap. Its depth is logarithmic, so it may recurse. */
#include "shadow.h"

typedef struct mock_shadow_node node;
struct mock_shadow_node {
    node *left, *right;
    uint64_t end;
    uint64_t last_end; /* in this subtree */
    uint64_t priority;
    const mock_shadow *shadow;
    node **recent; /* its place there, which another may have taken */
    mock_access access;
};

/* Programs do the same things to the same buffers over and over. */
enum { RECENT_BITS = 14 };
static node *recent[1 << RECENT_BITS];

static node **recent_place(const mock_shadow *shadow, const mock_access *access) {
    uint64_t key = (uintptr_t)shadow + (access->span.start << 8) + access->span.width +
                   ((uint64_t)access->stamp.timeline << 44) + ((uint64_t)access->action << 40);
    key *= 0x9e3779b97f4a7c15U;
    return &recent[(key ^ key >> 32) * 0x9e3779b97f4a7c15U >> (64 - RECENT_BITS)];
}

static void forget(const node *old) {
    if (*old->recent == old)
        *old->recent = NULL;
}

static void remember(node *stored) {
    stored->recent = recent_place(stored->shadow, &stored->access);
    *stored->recent = stored;
}

mock_access *mock_shadow_recall(const mock_shadow *shadow, const mock_access *access) {
    node *found = *recent_place(shadow, access);
    bool same = found && found->shadow == shadow && found->access.stamp.timeline == access->stamp.timeline &&
                found->access.action == access->action &&
                memcmp(&found->access.span, &access->span, sizeof access->span) == 0;
    return same ? &found->access : NULL;
}

static node *refresh(node *tree) {
    tree->last_end = tree->end;
    if (tree->left && tree->left->last_end > tree->last_end)
        tree->last_end = tree->left->last_end;
    if (tree->right && tree->right->last_end > tree->last_end)
        tree->last_end = tree->right->last_end;
    return tree;
}

/* NOLINTBEGIN(misc-no-recursion) */

static node *insert(node *tree, node *added) {
    if (!tree)
        return refresh(added);
    bool to_left = added->access.span.start < tree->access.span.start;
    node **link = to_left ? &tree->left : &tree->right;
    node *child = *link = insert(*link, added);
    if (child->priority <= tree->priority)
        return refresh(tree);
    node **inner = to_left ? &child->right : &child->left;
    *link = *inner;
    *inner = refresh(tree);
    return refresh(child);
}

static node *merge(node *left, node *right) {
    if (!left || !right)
        return left ? left : right;
    if (left->priority > right->priority) {
        left->right = merge(left->right, right);
        return refresh(left);
    }
    right->left = merge(left, right->left);
    return refresh(right);
}

typedef struct {
    mock_shadow *shadow;
    uint64_t start, end;
    bool (*visit)(mock_access *access, void *user);
    void *user;
} search;

static node *visit_tree(node *tree, const search *asked) {
    if (!tree || tree->last_end <= asked->start)
        return tree;
    size_t count = asked->shadow->count;
    tree->left = visit_tree(tree->left, asked);
    bool keep = true;
    if (tree->access.span.start < asked->end) {
        keep = tree->end <= asked->start || asked->visit(&tree->access, asked->user);
        tree->right = visit_tree(tree->right, asked);
    }
    if (keep)
        return count == asked->shadow->count ? tree : refresh(tree);
    node *rest = merge(tree->left, tree->right);
    mock_clock_drop(tree->access.stamp.clock);
    forget(tree);
    free(tree);
    asked->shadow->count--;
    return rest;
}

/* NOLINTEND(misc-no-recursion) */

bool mock_shadow_add(mock_shadow *shadow, const mock_access *access) {
    static uint64_t random;
    node *added = malloc(sizeof *added);
    if (!added)
        return false;
    random = random * 6364136223846793005U + 1442695040888963407U;
    *added =
        (node){.end = mock_span_end(&access->span), .priority = random, .shadow = shadow, .access = *access};
    remember(added);
    mock_clock_hold(access->stamp.clock);
    shadow->root = insert(shadow->root, added);
    shadow->count++;
    return true;
}

void mock_shadow_replace(mock_access *old, const mock_access *access) {
    node *stored = (node *)((char *)old - offsetof(node, access));
    mock_clock_hold(access->stamp.clock);
    mock_clock_drop(old->stamp.clock);
    forget(stored);
    *old = *access;
    remember(stored);
}

void mock_shadow_visit(mock_shadow *shadow, uint64_t start, uint64_t end,
                       bool (*visit)(mock_access *access, void *user), void *user) {
    shadow->root = visit_tree(shadow->root, &(search){shadow, start, end, visit, user});
}

static bool discard(mock_access *access, void *user) {
    (void)access;
    (void)user;
    return false;
}

void mock_shadow_clear(mock_shadow *shadow) {
    mock_shadow_visit(shadow, 0, UINT64_MAX, discard, NULL);
}
