/* What August's runtime defines for the libraries it loads. It is a library of its own because its symbols are
 * made global, and a global tensor function would replace an adapter's function of the same name. */
#include "aug_native.h"
#include "counter.h"

static counter cancelled;

AUG_EXPORT uint8_t aug_native_cancelled_v1(void) { return counter_get(&cancelled) != 0; }
AUG_EXPORT void aug_lsp_set_cancelled(int value) { counter_set(&cancelled, value); }
