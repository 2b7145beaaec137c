/* Read before each of an adapter's sources, which may get these names through a header that is absent here. */
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::size_t, ::ptrdiff_t, ::intptr_t, ::uintptr_t;
enum class byte : unsigned char {};
}
#endif
